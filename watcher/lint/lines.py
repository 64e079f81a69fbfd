"""Lines that crawlers cannot read, or read otherwise than they look. Each line gets one remark at most."""

import re
import unicodedata
from itertools import pairwise

from watcher.lint.remark import Remark, quoted
from watcher.model.comparison import Severity
from watcher.robots.lines import EXTENSION_FIELDS, LINE_LIMIT, STANDARD_FIELDS, Line
from watcher.robots.rules import encode_pattern
from watcher.text import LETTER, nearest, path_text

_FIELDS = sorted(STANDARD_FIELDS | EXTENSION_FIELDS)
_MOST_GUESSES = 200  # a guess at a misspelled name is slow
_INVISIBLE = re.compile("[\xa0\xad\u2000-\u200f\u202f\u2060\u3000\ufeff]")
_MISREAD_MARK = "\xef\xbb\xbf"  # a byte order mark that was read as Latin-1 and saved again
# What word processors make of the hyphen, the colon and quotes.
_TYPOGRAPHIC = re.compile("[\u2010-\u2015\u2018\u2019\u201c\u201d\uff1a]")
_SECOND_FIELD = re.compile(
    r"(?:user-agent|(?:dis)?allow|sitemap|crawl-delay):(?= |/|\*|$|http)", re.IGNORECASE
)
_FIELD_WITHOUT_COLON = re.compile(
    r"(user-agent|disallow|allow|sitemap|crawl-delay)(?![\w-]|\s*:)", re.IGNORECASE
)
_PAGE_DIRECTIVES = ("noindex", "nofollow", "noarchive", "nosnippet")

_ORIGIN = re.compile(r"(?:https?://|www\.(?=[\w-]+\.))[^/]*", re.IGNORECASE)
_REGEX = re.compile(r"\\[dw.?]|\[\^?\w-\w|\(\?[:!=]|\(\w+\|\w|[\])][+]|^/?\^")
_NO_PATHS = ("all", "none", "nothing", "no", "yes")
_SPACE = re.compile(r"\s")
_SHOPIFY = re.compile(r"/products/\*-(?:\[a-f0-9\]){8}-remote\Z")  # in every shop's default file
_SECRET_FILE = re.compile(
    r"/(?:\.(?:env|git|svn|hg|aws|ssh|htpasswd)(?![a-z])|id_rsa"
    rf"|(?:{LETTER}|[.-])*{LETTER}\.(?:sql(?:\.gz|\.zip)?|sqlite3?|bak|pem|kdbx)\$?$"
    rf"|(?:backup|dump|passwords|credentials|secrets)(?:{LETTER}|[.-]){{0,40}}"
    r"\.(?:zip|tar|gz|tgz|txt|csv|json|xlsx?|ya?ml)\$?$)",
    re.IGNORECASE,
)
_SECRET_FOLDER = re.compile(
    r"/_?(?:(?:db|sql|site|website|old)[_-]?)?(?:backups?|dumps?|secrets?|confidential|credentials)"
    r"[\d_-]*(?:/|\*?$)",
    re.IGNORECASE,
)


class LineChecker:
    def __init__(self) -> None:
        self._guesses: dict[str, str | None] = {}

    def remark(self, line: Line) -> Remark | None:
        checks = (_characters, _joined, _colon, _page_directive, self._name, _path) if line.text else ()
        return next(filter(None, (check(line) for check in (_cut_short, *checks))), None)

    def _name(self, line: Line) -> Remark | None:
        if line.typo:
            message = (
                f"Google reads {quoted(line.name)} as {line.field.capitalize()}; other crawlers may not."
            )
            fix = _respelled(line.field, line.value, line.field.capitalize())
            return _remark("tolerated_typo", line, message, fix, topic=line.field)
        if line.field and not line.unknown_field:
            return None
        if line.text.lower().startswith(("http://", "https://")):
            message = f"The bare address {quoted(line.text)} means nothing to crawlers."
            return _remark("unknown_line", line, message, 'If it is a sitemap, put "Sitemap: " in front.')
        if meant := self._guess(line.field):
            message = f"No crawler knows {quoted(line.name)}, so {quoted(line.text)} is ignored."
            severity = Severity.WARNING if meant in STANDARD_FIELDS else Severity.INFO
            fix = _respelled(meant, line.value, meant.capitalize())
            return _remark("misspelled_field", line, message, fix, severity, topic=meant)
        if line.text.startswith("/") and not line.text.startswith(("//", "/*")) and " " not in line.text:
            message = f"The bare path {quoted(line.text)} means nothing to crawlers."
            return _remark("unknown_line", line, message, 'Put "Disallow: " or "Allow: " in front.')
        message = f"Crawlers do not understand {quoted(line.text)}, and skip it."
        return _remark("unknown_line", line, message, "Remove it, or put # in front.", Severity.INFO)

    def _guess(self, name: str) -> str | None:
        if name not in self._guesses and 4 <= len(name) <= 16 and len(self._guesses) < _MOST_GUESSES:
            guess = nearest(name, _FIELDS)
            # Short names lie close to ordinary words: `post` is no slip for Host, nor `follow` for Allow.
            likely = guess and guess != "host" and abs(len(guess) - len(name)) <= 2
            self._guesses[name] = guess if likely and (len(guess or "") > 5 or name[0] == "a") else None
        return self._guesses.get(name)


def _remark(
    kind: str, line: Line, message: str, fix: str, severity: Severity = Severity.WARNING, topic: str = ""
) -> Remark:
    return Remark(kind, severity, line.number, message, fix, f"{line.field}:{line.value or line.text}", topic)


def _cut_short(line: Line) -> Remark | None:
    if line.too_long and line.field and b"#" not in line.raw[:LINE_LIMIT]:
        message = f"Google reads only the first {LINE_LIMIT:,} bytes of this line, and applies what is left."
        return _remark("line_too_long", line, message, "Shorten the line, or split it.")
    if b"\0" in line.raw and line.raw.partition(b"#")[0].partition(b"\0")[2].strip(b"\0 \t"):
        message = f"A NUL byte hides the rest of the line from Google, which reads {quoted(line.text)}."
        return _remark("invisible_character", line, message, "Type the line again in a plain-text editor.")
    return None


def _characters(line: Line) -> Remark | None:
    if line.raw.isascii():
        return None
    try:
        line.raw[:LINE_LIMIT].partition(b"#")[0].decode()
    except UnicodeDecodeError:
        message = (
            f'{quoted(line.text)} holds a byte that is not UTF-8, as when Notepad saves as "ANSI". '
            "Crawlers take the byte literally, so the line misses what it names."
        )
        fix = "Save the file as UTF-8, and type the line again."
        return _remark("not_utf8", line, message, fix) if line.field else None
    if line.text.startswith(_MISREAD_MARK) and _resembles_field(line.text):
        message = f"{quoted(line.text)} begins with a garbled byte order mark, so crawlers skip the line."
        return _remark("invisible_character", line, message, f"Delete {quoted(_MISREAD_MARK)}.")
    # In a path, joiners belong to the spelling of several languages.
    found = _INVISIBLE.search(line.text.replace("\u200c", "").replace("\u200d", ""))
    typographic = line.text if line.unknown_field or not line.field or line.field == "user-agent" else ""
    if not found and _resembles_field(typographic):
        found = _TYPOGRAPHIC.search(typographic[:20])
    if not found or not _resembles_field(line.text) or _harmless(line):
        return None
    code = f"U+{ord(found[0]):04X}"
    shown = quoted(line.text.replace(found[0], f"<{code}>"))
    what = "byte order mark" if found[0] == "\ufeff" else unicodedata.name(found[0]).lower()
    message = f"The {what} in {shown} is taken literally, so the line does not do what it seems to."
    return _remark("invisible_character", line, message, "Type the line again in a plain-text editor.")


def _harmless(line: Line) -> bool:
    """A crawler's name ends at the first odd character anyway. `*` does not."""
    return line.field == "user-agent" and line.value[:1].isascii() and line.value[:1].isalpha()


def _resembles_field(text: str) -> bool:
    return re.sub(r"[^a-z]", "", text[:60].lower()).startswith(("useragent", "disallow", "allow", "sitemap"))


def _joined(line: Line) -> Remark | None:
    if line.field in STANDARD_FIELDS and (second := _SECOND_FIELD.search(line.value)):
        message = f"{quoted(line.text)} holds several lines in one. Crawlers read it all as one value."
        return _remark("joined_lines", line, message, f"Start a new line before {quoted(second[0])}.")
    return None


def _colon(line: Line) -> Remark | None:
    if line.missing_colon and line.field in STANDARD_FIELDS:
        message = (
            f"{quoted(line.text)} has no colon. Google makes up for it; other crawlers may skip the line."
        )
        fix = _respelled(line.field, line.value, f"{line.field.capitalize()}: {line.value}")
        return _remark("missing_colon", line, message, fix)
    if not (start := _FIELD_WITHOUT_COLON.match(line.text)) or (line.field and line.missing_colon):
        return None
    rest = line.text[start.end() :].lstrip(" \t;=")
    if line.field in STANDARD_FIELDS:  # a later colon, as in an address, was taken for this one
        effect = f"Google takes {quoted(line.value)} for its value"
    elif rest[:1] in ("", "/", "*") or start[1].lower() == "user-agent" or rest.isdigit():
        effect = "crawlers skip it"
    else:
        return None  # prose, or a server's `Allow from all`
    message = f"{quoted(line.text)} has no colon after {quoted(start[1])}, so {effect}."
    fix = _respelled(start[1], rest, f"{start[1]}: {rest}".rstrip())
    return _remark("missing_colon", line, message, fix, topic="unread")


def _page_directive(line: Line) -> Remark | None:
    if line.field not in _PAGE_DIRECTIVES:
        return None
    message = f"{quoted(line.text)} does nothing: Google has ignored such lines here since September 2019."
    fix = f"Put {line.field} in the pages' robots meta tag or X-Robots-Tag header, and leave them crawlable."
    return _remark("noindex", line, message, fix)


def _path(line: Line) -> Remark | None:
    """A rule whose path cannot mean what its author meant."""
    if line.field not in ("allow", "disallow") or not line.raw_value:
        return None
    return _start(line) or _spaces(line) or _fragment(line) or _regex(line) or _secret(line)


def _as_text(line: Line) -> str:
    """The same however the file spells the path."""
    return path_text(encode_pattern(line.raw_value))


def _rewritten(line: Line, path: str) -> str:
    return quoted(f"{line.field.capitalize()}: {path}")


def _slashed(value: str) -> str:
    path = value.strip("\"'“”‘’").replace("\\", "/").removeprefix("./").lstrip("/")
    anywhere = path.startswith(("?", "&", ".")) or "=" in path.partition("?")[0]
    return ("/*" if anywhere else "/") + path


def _respelled(field: str, value: str, otherwise: str) -> str:
    """The fix for a line's name or colon. A path that lacks its slash is mended along with them."""
    if field.lower() not in ("allow", "disallow") or not value or value.startswith(("/", "*")):
        return f"Write {quoted(otherwise)}."
    if _ORIGIN.match(value) or _REGEX.search(value) or value.lower() in _NO_PATHS or _slashed(value) == "/":
        return f"Write {quoted(field.capitalize() + ':')}, then a path that begins with / or *."
    return f"Write {quoted(f'{field.capitalize()}: {_slashed(value)}')}."


def _start(line: Line) -> Remark | None:
    value = line.value
    if value.startswith(("/", "*")):
        return None
    idle = f"{quoted(line.text)} {line.field.replace('disallow', 'block')}s nothing"
    if origin := _ORIGIN.match(value):
        path = value[origin.end() :]
        fix = (
            f"Write {_rewritten(line, path)}, in the robots.txt of that host."
            if path.strip("/*")
            else f"Remove it. {_rewritten(line, '/')} would apply to the whole site that serves this file."
        )
        return _remark("full_url", line, f"{idle}: rules match paths, not full addresses.", fix)
    if _REGEX.search(value) and not value.startswith("\\"):
        return _regex(line)
    fix = f"Write {_rewritten(line, _slashed(value))}."
    if value.lower() in _NO_PATHS:
        fix = f"Give a path: {_rewritten(line, '/')} is the whole site."
    return _remark("missing_slash", line, f"{idle}: a path must begin with / or *.", fix)


def _spaces(line: Line) -> Remark | None:
    words = line.value.split()
    if len(words) < 2:
        return None
    message = f"{quoted(line.text)} matches no URL: crawlers ask for a space as %20, so none has a bare one."
    topic = ""
    if all(len(word) > 1 and word[0] in "/*" for word in words) and not words[0].endswith("*"):
        message = f"{quoted(line.text)} is read as one path with spaces in it, and so matches no URL."
        fix, topic = "Give each path a line of its own.", "several"
    elif closed := _without_stray_spaces(words):
        fix, topic = f"Remove the space: {_rewritten(line, closed)}.", "stray"
    elif len(words[0]) == 1:  # closing up `/ admin` is safe; keeping only the `/` would block the site
        fix, topic = f"Remove the space: {_rewritten(line, words[0] + '%20'.join(words[1:]))}.", "stray"
    else:
        fix = f"Write {_rewritten(line, _SPACE.sub('%20', line.value))}, or put # before a comment."
    return _remark("stray_space", line, message, fix, topic=topic)


def _without_stray_spaces(words: list[str]) -> str | None:
    beside_marks = all(a[-1] in "/*" or b[0] in "/*$" for a, b in pairwise(words))
    closed = "".join(words)
    return closed if beside_marks and closed.strip("/*$") else None


def _fragment(line: Line) -> Remark | None:
    before, _, after = line.raw.partition(b"#")
    if not after[:1].strip() or before != before.rstrip():
        return None
    whole = line.field == "disallow" and not line.value.strip("/*")
    message = f"# begins a comment, so crawlers read this line as {quoted(line.text)}"
    message += ", which blocks the whole site." if whole else ", which may match far more than was meant."
    fix = "Remove the rule: crawlers never ask for the part of a URL after #. Put a space before a comment."
    return _remark("fragment", line, message, fix, Severity.CRITICAL if whole else Severity.WARNING)


def _regex(line: Line) -> Remark | None:
    if not _REGEX.search(_as_text(line)):
        return None
    message = f"{quoted(line.text)} looks like a regular expression, but crawlers match it letter by letter."
    if _SHOPIFY.search(line.value):
        return _remark("regular_expression", line, message, "None needed: Shopify writes it.", Severity.INFO)
    return _remark("regular_expression", line, message, "Use only * for any text and a final $ for the end.")


def _secret(line: Line) -> Remark | None:
    path = _as_text(line)[:500]
    if line.field != "disallow" or not (
        (is_file := _SECRET_FILE.search(path)) or _SECRET_FOLDER.search(path)
    ):
        return None
    message = (
        f"{quoted(line.text)} tells every reader where to look for secrets or backups, and keeps nobody out."
    )
    fix = "Take such files off the server or put them behind a sign-in, then remove the rule."
    return _remark("advertised_secret", line, message, fix, Severity.WARNING if is_file else Severity.INFO)
