"""What an upload did or would do, laid out for its pages and its downloads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from watcher.spreadsheet import csv_line
from watcher.watchlist.outcome import FieldChange, Imported
from watcher.watchlist.reading import BadRow


class SiteChange(NamedTuple):
    kind: str  # updated, returning or added
    origin: str
    fields: list[FieldChange]  # an option that comes back as it was has the same old and new value


@dataclass(frozen=True, slots=True)
class Figures:
    dry_run: bool
    added: int  # new sites only
    returning: int
    updated: int
    unchanged: int
    checked: int
    waiting: int  # for their check
    notes: tuple[str, ...]

    @property
    def changed(self) -> int:
        return self.added + self.returning + self.updated


def figures_of(imported: Imported, more_notes: Iterable[str]) -> Figures:
    return Figures(
        imported.dry_run,
        imported.added.count - imported.returning.count,
        imported.returning.count,
        imported.updated.count,
        imported.unchanged,
        imported.checked,
        len(imported.to_check) - imported.checked,
        (*imported.notes, *more_notes),
    )


def site_changes(imported: Imported) -> Iterator[SiteChange]:
    """Those that can lose something come first."""
    fields: dict[str, list[FieldChange]] = {}
    for each in (*imported.changes, *imported.kept):
        fields.setdefault(each.site, []).append(each)
    returning = set(imported.returning.named)
    for kind, origins in (
        ("updated", imported.updated.named),
        ("returning", imported.returning.named),
        ("added", (each for each in imported.added.named if each not in returning)),
    ):
        yield from (SiteChange(kind, origin, fields.get(origin, [])) for origin in origins)


def change_lines(changes: Iterable[SiteChange]) -> Iterator[str]:
    yield csv_line(("site", "change", "field", "old", "new"))
    for kind, origin, fields in changes:
        for _, name, old, new in fields or [FieldChange(origin, "", None, "")]:
            yield csv_line((origin, kind, name, old or "", new))


def bad_row_lines(rows: Iterable[BadRow]) -> Iterator[str]:
    yield csv_line(("row", "site", "problem"))
    yield from (csv_line((str(row.row), row.site or "", row.message)) for row in rows)
