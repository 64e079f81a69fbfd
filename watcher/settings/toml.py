"""Reads a TOML file that a person wrote."""

import logging
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from watcher.decoding import Decoder, EncodingError
from watcher.errors import InputError
from watcher.text import visible


def parse_toml(data: bytes, path: Path) -> dict[str, Any]:
    text = _text(data, path)
    if text.startswith("{\\rtf") or "\0" in text:
        raise InputError("this is not plain text; check the path, or save the file as plain text")
    # Examples copied from a web page bring no-break spaces with them.
    text = re.sub(r"(?m)^[^\"'\n]+", lambda start: start[0].replace("\xa0", " "), text)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(_syntax_fault(str(error), text.split("\n"))) from None


@contextmanager
def errors_name(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, RecursionError) as error:
        cause = error if isinstance(error, InputError) else "the values are nested too deeply; check the path"
        # `from None`: the errors behind this one quote values, which may be secrets.
        raise InputError(visible(f"{path}: {cause}")) from None


def _text(data: bytes, path: Path) -> str:
    decoder = Decoder("the file")
    try:
        text = decoder.feed(data, final=True)
    except EncodingError as error:
        raise InputError(f"{error.cause}; check the path, or save it as plain text in UTF-8") from None
    if decoder.assumed:
        logging.getLogger(__name__).warning(
            "Read %s as %s. If that is wrong, save it as UTF-8.", visible(str(path)), decoder.assumed
        )
    return text.replace("\n\ufeff", "\n").rstrip("\0")


def _syntax_fault(message: str, lines: list[str]) -> str:
    """Never quotes the line: it may hold a password."""
    cause = message.partition(" (at ")[0]
    place = re.search(r"\(at line (\d+)", message)
    number = int(place[1]) if place else len(lines)
    if re.search("[“”‘’„]", lines[number - 1]):
        step = 'replace the curly quotes with straight ones (")'
    elif "overwrite" in cause or "twice" in cause:
        step = "give each key and section only once"
    elif re.match(r"""\s*[\w-]*(?:[^\w\s"'#\[=.:-]| \w)[^"'=]*=""", lines[number - 1]):
        step = 'put a key in quotes if it has a space or a sign such as *, like `"*" = ...`'
    elif "\\" in lines[number - 1]:
        step = "put text that holds a backslash in single quotes"
    else:
        step = 'write `key = "text"`, `key = ["a", "b"]` or `[section]`, with text in quotes'
    return f"line {number}: not valid TOML ({cause[:1].lower()}{cause[1:]}); {step}"
