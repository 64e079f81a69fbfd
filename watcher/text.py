"""Small pieces of wording, and the defusing of text that strangers wrote."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from http import HTTPStatus
from urllib.parse import quote, unquote_to_bytes

# Control characters, line separators, direction overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_ESCAPES_BEYOND_ASCII = re.compile(r"(?:%[89a-fA-F][0-9a-fA-F])+")
# Printable to Python, but blank, or like one of /?#%*$, or like text that was cut or lost.
_DECEPTIVE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U0001d159"
    "\U000e0100-\U000e01ef"
    "\u2044\u2215\u2217\u2571\u29f8\ufe56\ufe5f\ufe61\ufe69\ufe6a\uff03-\uff05\uff0a\uff0f\uff1f"
    "\u2026\ufffd]"
)
# For a pattern. \w would leave out marks, as in Hindi, and a range up to U+10FFFF is slow to compile.
LETTER = r"[^\x00-/:-@\[-^`{-\x7f]"
UNKNOWN_LETTER = "\ufffd"
_LONGEST_WORD = 40
_LONGEST_COMPOSED = 1000  # composing takes quadratic time on a long run of marks


def visible(text: str) -> str:
    """Spell out every character that could steer a terminal, a header or a log."""
    return text if text.isprintable() else _UNSAFE.sub(lambda match: _spelled(ord(match[0])), text)


def _spelled(code: int) -> str:
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def legible(url: str) -> str:
    """A path or an address as people are shown it. What they read is still the same address.

    So the escapes stay of ASCII, of bytes that are not UTF-8, and of what is unseen or could mislead.
    """
    return _ESCAPES_BEYOND_ASCII.sub(_legible_run, url)


def _legible_run(escapes: re.Match[str]) -> str:
    if (text := _utf8(escapes[0])) is None:
        return escapes[0]
    return "".join(
        each if each.isprintable() and not _DECEPTIVE.match(each) else quote(each) for each in text
    )


def path_text(path: str) -> str:
    """A wire path as heuristics read it. It is not for matching, and `legible` is for showing.

    The escapes of ASCII stay, so %2F begins no folder. A byte of another encoding is an `UNKNOWN_LETTER`.
    """
    if "%" not in path:
        return path
    text = _ESCAPES_BEYOND_ASCII.sub(lambda run: _utf8(run[0]) or UNKNOWN_LETTER * run[0].count("%"), path)
    return unicodedata.normalize("NFC", text[:_LONGEST_COMPOSED]) + text[_LONGEST_COMPOSED:]


def _utf8(escapes: str) -> str | None:
    """All or nothing, since some bytes of GBK or windows-1251 are UTF-8 by chance, for other letters."""
    try:
        return unquote_to_bytes(escapes).decode()
    except UnicodeDecodeError:
        return None


def shorten(text: str, limit: int) -> str:
    """Cuts between words, or between the parts of an address. Only what is too long for a word is split."""
    if len(text) <= limit:
        return text
    ends = range(limit - 1, max(0, limit - 1 - _LONGEST_WORD), -1)
    return text[: next((at for at in ends if not text[at - 1 : at + 1].isalnum()), limit - 1)] + "…"


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def listing(names: Sequence[str], limit: int = 3, *, of: int = 0) -> str:
    """'a', 'a and b', 'a, b and c'; past the limit, 'a, b and 41 more'. `of` counts unlisted ones too."""
    if (count := max(len(names), of)) > limit:
        return f"{', '.join(names[: limit - 1])} and {count - limit + 1:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def status_words(status: int) -> str:
    """With the standard phrase, never the server's own."""
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    word = word.lower()[:64]
    ranked = sorted((_distance(word, name.lower()), name) for name in known)
    if ranked and ranked[0][0] <= max(2, len(word) // 3):
        return ranked[0][1]
    return next((name for _, name in ranked if len(word) > 2 and word in name.lower()), None)


def is_slip(word: str, meant: str) -> bool:
    """So close that it is hardly another word."""
    return _distance(word.lower()[:64], meant.lower()) <= (2 if len(meant) > 5 else 1)


def _distance(left: str, right: str) -> int:
    row = list(range(len(right) + 1))
    for i, a in enumerate(left, 1):
        diagonal, row[0] = row[0], i
        for j, b in enumerate(right, 1):
            diagonal, row[j] = row[j], min(row[j] + 1, row[j - 1] + 1, diagonal + (a != b))
    return row[-1]


def share(part: float, whole: float) -> str:
    """A percentage that reads 0% only for none, and 100% only for all."""
    percent = round(100 * part / whole) if whole else 0
    if percent == 0 and part:
        return "under 1%"
    return "over 99%" if percent == 100 and part < whole else f"{percent}%"
