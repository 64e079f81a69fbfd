"""The text of a search, and which lines it finds."""

from watcher.archive.statements import Statement, statements
from watcher.errors import InputError
from watcher.robots.lines import (
    EXTENSION_FIELDS,
    LINE_LIMIT,
    SIZE_LIMIT,
    STANDARD_FIELDS,
    decoded,
    read_lines,
)
from watcher.robots.rules import encode_pattern

_FIELDS = STANDARD_FIELDS | EXTENSION_FIELDS


class Query:
    """Literal text, in any case and spacing. `exact` wants the whole of a line, or of its value."""

    def __init__(self, text: str, *, exact: bool = False) -> None:
        if not text.strip():
            raise InputError(
                "the text is empty; give a rule or an agent, such as 'Disallow: /admin' or GPTBot"
            )
        if len(text.strip().splitlines()) > 1 or len(text) > LINE_LIMIT:
            raise InputError(f"search finds single lines; give one, of at most {LINE_LIMIT:,} characters")
        name, *rest = text.split(maxsplit=1)
        if name.lower() in _FIELDS and rest and not rest[0].startswith(":"):
            text = f"{name}:{rest[0]}"
        written = text.encode("utf-8", "replace")
        spellings = [written]
        field, colon, value = written.partition(b":")
        if colon and b"#" not in field and (line := next(read_lines(field + colon))).typo:
            spellings.append(line.field.encode() + colon + value)
        self._needles = {_squeezed(read(each)) for each in spellings for read in (decoded, encode_pattern)}
        self._exact = exact
        # What a body must hold as it is. Field names and escapes may be spelled otherwise there.
        literal = _squeezed(decoded(written)).rpartition(":")[2]
        respelled = (
            "%" in literal or not literal.isascii() or any(literal in each for each in STANDARD_FIELDS)
        )
        self._literal = "" if respelled else literal

    def found_in(self, body: bytes) -> list[Statement]:
        # Parsing costs many times what this glance does, and most bodies hold no match.
        if self._literal not in _squeezed(decoded(body[:SIZE_LIMIT])) and body.isascii():
            return []
        return [each for each in statements(body) if self._finds(each)]

    def _finds(self, statement: Statement) -> bool:
        values = {_squeezed(statement.value), _squeezed(statement.key[1])}
        lines = {_squeezed(statement.text), *(f"{statement.field}:{value}" for value in values)}
        if self._exact:
            return not self._needles.isdisjoint(lines | values)
        return any(
            needle in text
            for needle in self._needles
            # `Allow: /x` is part of the text `Disallow: /x`, and means the opposite.
            for text in (values if statement.field == "disallow" and needle.startswith("allow") else lines)
        )


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()
