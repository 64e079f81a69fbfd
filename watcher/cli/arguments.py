"""The arguments and options that several commands share."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any, TypeVar

import typer

from watcher.decoding import parse_encoding
from watcher.errors import InputError
from watcher.model.comparison import Expect, Severity
from watcher.model.options import Kind, Option
from watcher.origins import parse_site
from watcher.text import listing

Format = TypeVar("Format", bound=StrEnum)


def option(usage: str, text: str, read: Callable[[str], object] | None = None, **more: Any) -> Any:
    """`usage` reads like `--output -o FILE`. Without a flag, the parameter's name gives one."""
    if read:
        more["callback"] = lambda value: None if value is None else read(value)
    flags = [word for word in usage.split() if word.startswith("-")]
    metavar = next((word for word in usage.split() if word not in flags), None)
    return typer.Option(*flags, metavar=metavar, help=text, case_sensitive=False, **more)


def argument(metavar: str, text: str) -> Any:
    return typer.Argument(metavar=metavar, help=text, show_default=False)


SiteAtRef = Annotated[str, argument("SITE[@REF]", "A site, and which version of it.")]
Ref = Annotated[
    str | None, argument("[REF]", "A version number, a date or time, an age such as 7d, or latest.")
]
SiteName = Annotated[str, argument("SITE", "A site, such as example.com.")]
SiteNames = Annotated[list[str] | None, argument("SITE", "Sites, such as example.com.")]
OnlySites = Annotated[list[str] | None, option("--site SITE", "Only this site. Repeatable.")]
Tags = Annotated[list[str] | None, option("--tag TAG", "Only sites with this tag. Repeatable.")]
NoFetch = Annotated[bool, option("--no-fetch", "Leave the first check for later.")]
Json = Annotated[bool, option("--json", "Print one JSON document.")]
FailOn = Annotated[Severity | None, option("LEVEL", "Exit with 1 at info, warning or critical.")]
KeyUrls = Annotated[
    list[str] | None, option("URL", "A page or pattern that must stay crawlable. Repeatable.")
]
ExpectOption = Annotated[
    Expect | None, option("open|closed|any", "What the site should be to crawlers; open by default.")
]
Encoding = Annotated[
    str | None,
    option(
        "--encoding NAME",
        "The encoding of the text files, such as windows-1250, if not Unicode.",
        parse_encoding,
    ),
]
Note = Annotated[str | None, option("--note TEXT", "Why. The site's clients read it too.")]
Force = Annotated[bool, option("--force", "Replace FILE, whatever it holds.")]


def chosen(kinds: type[Format], named: Format | None, **flags: bool) -> Format:
    """What --format and the flags that are named after a format ask for. The first is the default."""
    asked = sorted({*filter(None, [named]), *(kinds(name) for name, given in flags.items() if given)})
    if asked[1:]:
        raise InputError(f"the options ask for {listing(asked)} at once; give one of them")
    return next(iter(asked or kinds))


def site_and_ref(text: str, apart: str | None = None) -> tuple[str, str]:
    """`apart` is a REF that was typed as a word of its own."""
    origin, ref = _split(text)
    if ref is not None and apart is not None:
        raise InputError("two REFs are given; keep one, or compare them with `watcher diff SITE REF REF`")
    return origin, ref or apart or "latest"


def site_and_refs(text: str, words: list[str]) -> tuple[str, list[str]]:
    """`SITE 1 2`, also written as `SITE 1..2` or `SITE@1 SITE@2`."""
    origin, first = _split(text)
    refs = [first] if first else []
    for word in words:
        other, _, ref = word.rpartition("@")
        if other and parse_site(other) != origin:
            raise InputError("diff is for one site; for two, use `watcher compare SITE@REF SITE@REF`")
        refs.append(ref)
    refs = [end or "latest" for ref in refs for end in ref.split("..")]
    if len(refs) > 2:
        raise InputError("diff takes at most two REFs; put a time with a space in it between quotes")
    return origin, refs


def _split(text: str) -> tuple[str, str | None]:
    site, at, ref = text.rpartition("@")
    path = site.split("://")[-1].partition("/")
    # In a pasted address such as example.com/@name, the @ belongs to the path.
    if not at or (path[1] and path[2] != "robots.txt" and not _could_be_ref(ref)):
        return parse_site(text), None
    return parse_site(site), ref


def _could_be_ref(text: str) -> bool:
    return text.lower().removeprefix("v")[:1].isdigit() or text.lower() == "latest"


SkipTemplates = Annotated[
    bool, option("--skip-templates", "Pass over a file with {{ or {%, as the pre-commit hooks do.")
]


def with_site_options(rows: Sequence[Option]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these options in place of its parameter `options`, which gets what was typed."""

    def parameter(name: str, kind: Any, flag: str, text: str, metavar: str | None) -> inspect.Parameter:
        annotation = Annotated[kind | None, option(f"{flag} {metavar or ''}", text)]
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

    def added() -> Iterator[inspect.Parameter]:
        for row in rows:
            text = f"{row.help} Repeatable." if row.kind.is_list else row.help
            yield parameter(row.name, row.typed_as, row.flag, text, row.metavar)
            if row.kind is Kind.SWITCH:  # its flags take no value, so `default` needs one of its own
                text = f"Undo --{row.name} or --no-{row.name}, so that the settings decide again."
                yield parameter(f"default_{row.name}", bool, f"--default-{row.name}", text, None)

    def typed(name: str, given: dict[str, Any]) -> Any:
        value = given.pop(name)
        if not given.pop(f"default_{name}", False):
            return value
        if value is not None:
            raise InputError(f"--default-{name} undoes --{name} and --no-{name}; give only one of them")
        return "default"

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def gathered(**given: Any) -> None:
            options = {row.name: typed(row.name, given) for row in rows}
            command(options=options, **given)

        parameters = [
            each
            for own in inspect.signature(command, eval_str=True).parameters.values()
            for each in (added() if own.name == "options" else [own.replace(kind=own.KEYWORD_ONLY)])
        ]
        gathered.__annotations__ = {each.name: each.annotation for each in parameters}
        gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return gathered

    return decorate
