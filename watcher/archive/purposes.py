"""What --purpose takes."""

from watcher.errors import InputError
from watcher.model.policy import Purpose
from watcher.text import shorten

PURPOSES = {"ai": tuple(each for each in Purpose if each.startswith("ai-"))} | {
    each.value: (each,) for each in Purpose
}


def parse_purpose(text: str) -> tuple[Purpose, ...]:
    if (meant := PURPOSES.get(text.strip().lower())) is None:
        raise InputError(f"{shorten(text, 40)!r} is not a purpose; use one of {', '.join(PURPOSES)}")
    return meant
