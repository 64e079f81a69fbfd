"""A form saves only what was changed on it, so that one which was opened earlier undoes nobody's edit."""

import hashlib
from collections.abc import Collection, Mapping
from typing import NamedTuple

from fastapi import Request, Response

from watcher.text import shorten
from watcher.web import links
from watcher.web.failures import explained
from watcher.web.mistakes import Mistake, ShownOn

OPENED = "opened"  # the hidden field that says what the others held at first


class Edits(NamedTuple):
    changed: dict[str, str]  # the fields to save
    contested: dict[str, str]  # those that someone else has changed too, as they are now


def with_marks(fields: Mapping[str, str]) -> dict[str, str]:
    """The fields of a form that is being opened. Marks, since the values would double a large request."""
    return {**fields, OPENED: " ".join(_mark(name, text) for name, text in fields.items())}


def edits_in(
    typed: Mapping[str, str], opened: str, current: Mapping[str, str], together: Collection[str] = ()
) -> Edits:
    """Without `opened`, as from a script, every field counts. The fields in `together` change as one."""
    if not opened:
        return Edits(dict(typed), {})
    marks = set(opened.split())
    changed = {name for name, text in typed.items() if _mark(name, text) not in marks}
    if changed.intersection(together):
        changed.update(together)
    return Edits(
        {name: text for name, text in typed.items() if name in changed},
        {
            name: text
            for name, text in current.items()
            if name in changed and _mark(name, text) not in {*marks, _mark(name, typed[name])}
        },
    )


def shown_again(
    request: Request, page: str, edits: Edits, current: Mapping[str, str], labels: Mapping[str, str]
) -> Response:
    """The form as if it were opened now, with what was typed. Saving that overrules the other edit."""
    now = (f"“{labels[name]}” is now {_in_words(text)}." for name, text in edits.contested.items())
    message = " ".join(
        ["Nothing was saved.", *now, "The form below still has what you typed. Save it again to use that."]
    )
    mistake = Mistake(
        request.scope["path"],
        with_marks(current) | edits.changed,
        message,
        409,
        "Someone changed this after you opened the form.",
    )
    return ShownOn(links.with_tag(page, links.tag_in(request)), mistake, explained(request, 409, message))


def _in_words(text: str) -> str:
    return {"": "empty", "true": "on", "false": "off"}.get(
        text
    ) or f"“{shorten(', '.join(text.splitlines()), 300)}”"


def _mark(name: str, text: str) -> str:
    """Browsers change line ends, and people leave spaces."""
    return hashlib.sha256(
        ascii((name, [line.strip() for line in text.strip().splitlines()])).encode()
    ).hexdigest()[:16]
