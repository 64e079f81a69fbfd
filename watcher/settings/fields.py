"""The kinds of value in the settings file. No message here repeats a value that could be a secret."""

import base64
import logging
import re
from collections.abc import Callable, Iterable
from email.utils import getaddresses
from typing import Any, TypeVar
from urllib.parse import urlsplit

from watcher.errors import InputError
from watcher.model.options import parse_single_tags, parse_tags
from watcher.text import nearest, visible
from watcher.times import parse_duration, parse_timezone

T = TypeVar("T")

_ADDRESS = re.compile(r"[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]{1,63}(\.[\w-]{1,63})*")
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*")
_TIME_OF_DAY = re.compile(r"([0-9]{1,2})(?::([0-5][0-9])(?::00)?)? ?([ap]m)?")
_NEW_SECRET = 'make one with `echo "whsec_$(openssl rand -base64 32)"`'


def checked(what: str, read: Callable[[Any], T], value: Any) -> T:
    """The readers' errors read on from `what`."""
    try:
        return read(value)
    except ValueError as error:
        raise InputError(f"{what} {error}") from None


def verbatim(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError("must be text; put it in quotes")
    if not value.strip():
        raise InputError("is empty; give it a value, or remove the line")
    if visible(value) != value:
        raise InputError("holds a line break or an invisible character; type it again")
    return value


def text(value: Any) -> str:
    return verbatim(value.strip() if isinstance(value, str) else value)


def header(value: Any) -> str:
    """Text that goes into an HTTP header."""
    if not text(value).isascii():
        raise InputError("cannot be sent in an HTTP header; use only ASCII characters")
    return text(value)


def header_name(name: str) -> str:
    if not re.fullmatch(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+", name):
        raise InputError("is no header's name; write it like Authorization")
    if re.fullmatch(
        "host|connection|upgrade|expect|te|if-.*|range|content-.*|.*-encoding", name, re.IGNORECASE
    ):
        raise InputError("is part of how watcher fetches; leave it out")
    return name


def pause(value: Any) -> float:
    if not re.fullmatch(r"\d{1,2}(\.\d+)?s?", written := str(value).strip()):
        raise InputError("is no number of seconds below 100; write it like 0.5")
    return float(written.removesuffix("s"))


def flag(value: Any) -> bool:
    written = str(value).strip().lower()
    if written not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise InputError("is neither true nor false; write one of the two")
    return written in ("true", "yes", "on", "1")


def whole(most: int) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        written = str(value).strip()
        if not re.fullmatch("[0-9]{1,9}", written) or not 1 <= int(written) <= most:
            raise InputError(f"is not a number that can be used; write a whole number from 1 to {most}")
        return int(written)

    return read


def duration(value: Any) -> int:
    try:
        return parse_duration(str(value))
    except InputError:
        raise InputError(
            'is not a duration from 1s to 50 years; write it with its unit, like "90s", "15m", "6h" or "1d"'
        ) from None


def timezone(value: Any) -> str:
    return parse_timezone(text(value))


def time_of_day(value: Any) -> str:
    """As `08:30`."""
    parts = _TIME_OF_DAY.fullmatch(str(value).strip().lower().replace("24:00", "00:00"))
    if (
        not parts
        or not (parts[2] or parts[3])
        or int(parts[1]) not in (range(1, 13) if parts[3] else range(24))
    ):
        raise InputError('is not a time of day; write it like "08:30" or "17:00"')
    hour = int(parts[1]) % 12 + 12 * (parts[3] == "pm") if parts[3] else int(parts[1])
    return f"{hour:02}:{parts[2] or '00'}"


def quiet_hours(value: Any) -> tuple[str, ...]:
    """From and until, or nothing for `none`."""
    written = "-".join(map(str, value)) if isinstance(value, list) else str(value)
    if written.strip().lower() in ("", "none", "off", "false"):
        return ()
    try:
        start, end = map(time_of_day, re.split("[-–—]| to ", written))
    except ValueError:
        raise InputError('is not two times of day; write it like "22:00-07:00", or "none"') from None
    if start == end:
        raise InputError('ends when it begins; give two different times, like "22:00-07:00"')
    return start, end


def choice(options: Iterable[str]) -> Callable[[Any], str]:
    known = {str(option): option for option in options}

    def read(value: Any) -> str:
        written = str(value).strip().lower()
        if written in known:
            return known[written]
        guess = nearest(written, known)
        hint = f'did you mean "{guess}"? Use' if guess else "use"
        raise InputError(f"is not one of the choices; {hint} one of: {', '.join(known)}")

    return read


def _items(value: Any) -> list[str]:
    """A list, or a single string in place of one: a variable can hold nothing else."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise InputError('must be a list of texts; write it like ["a", "b"]')
    return [text(item) for item in items]


def names(value: Any) -> tuple[str, ...]:
    parts = (part.strip() for item in _items(value) for part in re.split("[,;]", item))
    return tuple(dict.fromkeys(filter(None, parts)))


def tags(value: Any) -> tuple[str, ...]:
    """One string may be a list of them, but each item of a list is one tag."""
    items = _items(value)
    if isinstance(value, str):
        return parse_tags(items)
    read = (parse_single_tags([item], 'write ["a", "b"]') for item in items)
    return tuple(dict.fromkeys(tag for each in read for tag in each))


def critical_crawlers(value: Any) -> tuple[str, ...]:
    if not names(value):
        raise InputError("is empty, so no block would be critical; name a crawler, or remove the line")
    return names(value)


def is_email_address(written: str) -> bool:
    return bool(_ADDRESS.fullmatch(written)) and "=?" not in written


def _addresses(written: str) -> list[str]:
    found = [address for _, address in getaddresses([written])]
    if not found or not all(map(is_email_address, found)):
        raise InputError('is not an email address; write "ops@example.com" or "Ops <ops@example.com>"')
    return found


def recipients(value: Any) -> tuple[str, ...]:
    items = [item.replace(";", ",").strip(", ") for item in _items(value)]
    if not items:
        raise InputError('is empty; name a recipient, like ["ops@example.com"]')
    return tuple(dict.fromkeys(address for item in items for address in _addresses(item)))


def sender(value: Any) -> str:
    written = text(value)
    if named := re.fullmatch(r'([^"<>@]+?)\s*(<.+>)', written):
        written = f'"{named[1]}" {named[2]}'  # unquoted, a comma in the name would start another address
    if len(_addresses(written)) > 1:
        raise InputError("holds several addresses; keep one")
    return written


def host(value: Any) -> str:
    written = text(value).removeprefix("[").removesuffix("]")
    if not _HOST.fullmatch(written):
        raise InputError('is not a host name; write it like "smtp.example.com", and the port under `port`')
    return written


def http_url(value: Any) -> str:
    written = text(value)
    try:
        parts = urlsplit(written)
        usable = (
            parts.scheme in ("http", "https") and _HOST.fullmatch(parts.hostname or "") and parts.port != 0
        )
    except ValueError:
        usable = False
    if not usable or " " in written:
        raise InputError("is not a web address; give the whole of it, starting with https:// or http://")
    return written


def base_url(value: Any) -> str:
    written = http_url(value)
    if "@" in urlsplit(written).netloc or "?" in written or "#" in written:
        raise InputError("is shown in every message; give it without a password, query or fragment")
    return written.rstrip("/")


def apprise_url(value: Any) -> str:
    written = text(value)
    try:
        import apprise
    except ImportError:
        raise InputError(
            "needs Apprise, which is not installed; run `pip install apprise` where watcher is installed"
        ) from None
    logging.getLogger("apprise").disabled = True  # it logs the URLs that it is given
    if not apprise.Apprise().add(written):
        raise InputError("is not a URL that Apprise accepts; see its service's form with `apprise --details`")
    return written


def signing_secret(value: Any) -> str:
    encoded = text(value).removeprefix("whsec_").rstrip("=")
    encoded += "=" * (-len(encoded) % 4)
    try:
        key = base64.b64decode(encoded, validate=True)
    except ValueError:
        key = b""
    # Without the prefix it may be a password that only looks like base64, and is meant as it stands.
    if not key or not text(value).startswith("whsec_"):
        raise InputError(f"is not `whsec_` followed by base64; {_NEW_SECRET}")
    return f"whsec_{encoded}"
