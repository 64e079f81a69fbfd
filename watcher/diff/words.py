"""Counts the words in a segment of a path, in any script."""

import re
import unicodedata
from urllib.parse import unquote

from watcher.text import UNKNOWN_LETTER

# Scripts that are written without spaces, with the letters that a word has on average. Marks do not count.
_UNSPACED = (
    (re.compile("[\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"), 2),  # Chinese characters
    (re.compile("[\u3040-\u30ff\uff66-\uff9f]"), 5),  # kana, which spell endings and long loan words
    (re.compile("[\u0e00-\u109f\u1780-\u17ff]"), 4),  # Thai, Lao, Tibetan, Burmese and Khmer
)
# Marks, and these, stand within a word: the two joiners, the soft hyphen, and Tibetan's dot after a syllable.
_WITHIN_WORDS = "\u200c\u200d\xad\u0f0b"
# In Shift JIS, Big5 and GBK, the second byte of a character may look like ASCII punctuation.
_LEGACY_LETTER = re.compile(rf"{UNKNOWN_LETTER}[@\[-^`{{-~]?")
_LETTERS = re.compile(r"[^\W\d]+")


def runs_of_letters(segment: str) -> list[str]:
    """Of a segment of `path_text`. Digits count as letters, and %20 as the space that it stands for."""
    text = _LEGACY_LETTER.sub("x", unquote(segment))
    return "".join(each if _is_in_word(each) else " " for each in text).split()


def _is_in_word(character: str) -> bool:
    return character.isalnum() or character in _WITHIN_WORDS or unicodedata.category(character)[0] == "M"


def words_in(run: str) -> int:
    """One, unless its script has no spaces. Rounded down, since a page taken for a section hides nothing."""
    if run.isascii():
        return 1
    rest, words = "".join(filter(str.isalnum, run)), 0.0
    if not rest:  # what is left of an emoji
        return 0
    for script, length in _UNSPACED:
        rest, letters = script.subn(" ", rest)
        words += letters / length
    return max(1, int(words) + len(_LETTERS.findall(rest))) if words else 1
