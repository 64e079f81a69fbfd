"""The `watcher` command: its families of commands, its global options and its exit statuses."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from watcher import log_format
from watcher.cli.context import Invocation, invocation
from watcher.cli.output import note
from watcher.cli.topics import ByTopic
from watcher.errors import WatcherError
from watcher.log_format import LogFormat
from watcher.times import Clock, utc_now
from watcher.version import __version__

# By module. Running a command loads only its own family.
FAMILIES = {
    "introduction": ("demo",),
    "setup": ("init",),
    "sites": ("add", "list", "remove", "pause", "resume"),
    "watchlists": ("import", "export"),
    "checks": ("check", "daemon", "status"),
    "alerts": ("alerts", "ack", "approve", "mute", "unmute"),
    "channels": ("channels",),
    "fix": ("fix",),
    "history": ("history", "show", "diff", "blame"),
    "research": ("search", "report"),
    "summary": ("summary",),
    "gate": ("gate",),
    "files": ("compare", "lint", "test", "crawlers"),
    "pages": ("impact", "inspect"),
    "archive": ("archive",),
    "dashboard": ("web",),
    "users": ("users",),
    "completion": (),  # it offers all the others
}

# The next step after an error, by its hint.
_HINTS = {
    "add": "start with `watcher add {name}`",
    "add_channel": "run `watcher init`, or add one to {name}",
    "alert": "`watcher alerts --open` lists the open ones",
    "channel": "`watcher channels` lists them",
    "check": "try `watcher check {name}`",
    "database": "check --db and WATCHER_DB",
    "empty_tag": "give --tag a tag, or leave the option out",
    "future": "leave out --at for the present",
    "agent": "add --agent NAME",
    "moment_and_range": "give one or the other: --at, or --since, --until and --by",
    "no_channel": "run `watcher init`, which asks where alerts should go",
    "no_site": "give one or more, or --tag",
    "no_sitemap": "give --sitemap URL, or the URLs with --urls FILE",
    "probe_without_deep": "with --probe-as, leave out --no-deep",
    "swapped_range": "swap --since and --until",
    "tag": "`watcher list` shows the tags in use",
    "user": "`watcher users` lists them",
    "variants_without_fetch": "with --variants, leave out --no-fetch",
    "version": "see `watcher history {name}`",
}

_GLOBAL_OPTIONS = ("--db", "--config", "--log-format")
_BROKEN_PIPE = 141  # as the shell reports SIGPIPE


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"watcher {__version__}")
        raise typer.Exit


def _root(
    ctx: typer.Context,
    db: Annotated[
        str | None, typer.Option(metavar="PATH|URL", help="The database. Also read from WATCHER_DB.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The settings. Also read from WATCHER_CONFIG.")
    ] = None,
    logged_as: Annotated[
        LogFormat | None,
        typer.Option(
            "--log-format",
            metavar="text|json",
            case_sensitive=False,
            help="With json, the log and every message on stderr are one object a line.",
        ),
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Watch robots.txt files, and hear about the changes that matter.

    `watcher init` sets everything up, and `watcher COMMAND --help` explains a command. --db, --config and
    --log-format work with every command.
    """
    state = invocation(ctx)
    state.db, state.config = db, config
    if logged_as is LogFormat.JSON:
        log_format.start(logged_as)


def _hoisted(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The global options, which may be typed anywhere but belong in front of the command, and the rest."""
    front: list[str] = []
    rest: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            rest += [word, *words]
        elif word in _GLOBAL_OPTIONS:
            value = next(words, None)
            if value is None:
                return [word], []
            front += [word, value]
        else:
            (front if word.partition("=")[0] in _GLOBAL_OPTIONS else rest).append(word)
    return front, rest


@cache
def root_command(*families: str) -> Any:
    """With the commands of these families, or of all."""
    app = typer.Typer(
        callback=_root,
        cls=ByTopic,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # loading Rich would double the time that --help takes
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for family in families or FAMILIES:
        app.add_typer(import_module(f"watcher.cli.{family}").app)
    command = typer.main.get_command(app)
    _keep_summaries_whole(command)
    return command


def _keep_summaries_whole(group: object) -> None:
    """A list of commands would cut each first sentence to one line."""
    for command in getattr(group, "commands", {}).values():
        command.short_help = " ".join(command.help.split()).partition(". ")[0].rstrip(".") + "."
        _keep_summaries_whole(command)


def run(arguments: Sequence[str], clock: Clock = utc_now) -> int:
    options, rest = _hoisted(arguments)
    try:
        own = (family for family, commands in FAMILIES.items() if rest and rest[0] in commands)
        root_command(*own)(options + rest, prog_name="watcher", obj=Invocation(clock))
    except SystemExit as exit_:
        # Typer exits with 1 when stdout's reader has gone, which a script would read as a finding.
        return _BROKEN_PIPE if isinstance(exit_.__context__, BrokenPipeError) else int(exit_.code or 0)
    except WatcherError as error:
        note(("Error: ", "red"), error.with_hint(_HINTS))
        return error.exit_status
    except OSError as error:
        note(("Error: ", "red"), f"{error.filename or 'input or output'}: {error.strerror or error}")
        return WatcherError.exit_status
    except Exception:
        # Python would exit with 1, which a script would read as a finding.
        logging.getLogger("watcher").exception("watcher stopped on an error of its own")
        return WatcherError.exit_status
    finally:
        log_format.start(None)
    return 0


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # as in `watcher list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
