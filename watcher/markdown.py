"""Text that strangers wrote, set in Markdown so that it stays text."""

import re
from itertools import groupby

from watcher.text import shorten, visible

_MAX_MESSAGE = 600
_PLAIN_WORD = re.compile(r"""(?!.*(?i:gh)-\d)["(]*(?:[^\W_]+(?:['’-][^\W_]+)*|\d[\d,.]*)[,.:;")]*""")


def prose(text: str) -> str:
    """Ordinary words stay as they are and all else becomes code.

    Backslashes would not do: hosts turn addresses and @names into links after they have parsed the Markdown.
    """
    words = visible(shorten(text, _MAX_MESSAGE)).split(" ")
    runs = groupby(words, lambda word: not word or bool(_PLAIN_WORD.fullmatch(word)))
    return " ".join(" ".join(run) if plain else _code_in_sentence(" ".join(run)) for plain, run in runs)


def _code_in_sentence(text: str) -> str:
    """Leaves the sentence's own quotes and punctuation outside."""
    inner = text.lstrip('"(')
    core = inner.rstrip('"),.:;')
    return text[: len(text) - len(inner)] + code(core) + inner[len(core) :] if core else code(text)


def code(text: str) -> str:
    text = visible(text)
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def fenced(lines: list[str], language: str) -> list[str]:
    """A code block that none of its lines can close."""
    fence = "`" * max(3, 1 + max(map(_longest_ticks, lines)))
    return [fence + language, *map(visible, lines), fence]


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
