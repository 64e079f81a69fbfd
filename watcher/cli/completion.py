"""`watcher completion`: the Tab key in bash, zsh and fish.

Typer's own scripts cut a site at its colon, quote no tag, and let zsh evaluate what they offer.
"""

import re
import shlex
from contextlib import closing, suppress
from enum import StrEnum
from typing import Annotated, Any

import typer

from watcher.cli import context
from watcher.cli.arguments import argument
from watcher.errors import WatcherError

app = typer.Typer()


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


# Each hands over the line up to the cursor, gets one word a line, and offers files if there is none.
_SCRIPTS = {
    Shell.BASH: """\
_watcher() {
    local word
    COMPREPLY=()
    while IFS= read -r word; do COMPREPLY+=("$word"); done \\
        < <(command watcher completion bash --line="${COMP_LINE:0:COMP_POINT}" --word="$2" 2>/dev/null)
}
complete -o default -F _watcher watcher""",
    Shell.ZSH: """\
_watcher() {
    local line="${words[1,CURRENT-1]} $QIPREFIX$PREFIX"
    local -a found=(${(f)"$(command watcher completion zsh --line="$line" 2>/dev/null)"})
    if (( $#found )); then compadd -a found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
compdef _watcher watcher""",
    Shell.FISH: """\
function __watcher_complete
    command watcher completion fish --line=(commandline -cp | string collect) 2>/dev/null | string match -e ''
    or __fish_complete_path (commandline -ct)
end
complete -c watcher -f -a '(__watcher_complete)'""",
}
_MOST_TAGS = 100_000


@app.command()
def completion(
    ctx: typer.Context,
    shell: Annotated[Shell, argument("SHELL", "bash, zsh or fish.")],
    line: Annotated[str | None, typer.Option(hidden=True)] = None,
    word: Annotated[str, typer.Option(hidden=True)] = "",
) -> None:
    """Print the script that lets Tab complete commands, options, sites and tags.

    Put the first line below in ~/.bashrc, or with zsh in ~/.zshrc. The second is for config.fish.

    \b
    Examples:
      eval "$(watcher completion bash)"
      watcher completion fish | source
    """
    if line is None:
        typer.echo(_SCRIPTS[shell])
        return
    (*before, typed), quote = _words(line)
    found = sorted({each for each in _offers(ctx, before[1:], typed) if each.startswith(typed)})
    if shell is Shell.BASH:
        # It replaces only `word`, which begins after any `:` or `=`, and inserts the answer as it is.
        kept = len(typed) - len(_words(quote + word)[0][-1])
        found = [_quoted(each[kept:], quote) for each in found]
    if found:
        typer.echo("\n".join(found))


def _words(line: str) -> tuple[list[str], str]:
    """The last is being typed, and may be empty. Also gives the quote that is open in it."""
    for quote in ("", '"', "'"):
        with suppress(ValueError):
            *before, last = shlex.split(f"{line}\0{quote}")
            return [*before, last.removesuffix("\0")], quote
    return [""], ""


def _quoted(text: str, quote: str) -> str:
    special = r'["$`\\!]' if quote == '"' else "'" if quote else r"[^\w@%+=:,./-]"
    return re.sub(special, lambda found: f"{quote}\\{found[0]}{quote}", text)


def _offers(ctx: typer.Context, before: list[str], typed: str) -> list[str]:
    root: Any = ctx.find_root().command
    command, awaited, given = root, None, 0
    name, equals, value = typed.partition("=") if typed.startswith("--") else ("", "", "")
    for word in [*_parted(before), *[name] * bool(equals)]:
        if awaited:
            if awaited.name == "db":
                context.invocation(ctx).db = word
            awaited = None
        elif word.startswith("-") and word != "-":
            known = _options(command, root).get(word)
            awaited = None if known is None or known.is_flag else known
        elif word in getattr(command, "commands", ()):
            command = command.commands[word]
        else:
            given += 1
    if awaited:
        return [name + equals + each for each in _values(ctx, awaited, value if equals else typed)]
    if typed.startswith("-"):
        return [*_options(command, root), "--help"]
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    next_one = next(
        (each for place, each in enumerate(arguments) if place == given or each.nargs == -1), None
    )
    return _values(ctx, next_one, typed) if next_one else list(getattr(command, "commands", ()))


def _parted(words: list[str]) -> list[str]:
    return [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]


def _options(command: Any, root: Any) -> dict[str, Any]:
    shared = (each for each in root.params if not each.is_flag)
    own = (each for each in command.params if each.param_type_name == "option" and not each.hidden)
    return {word: each for each in (*shared, *own) for word in (*each.opts, *each.secondary_opts)}


def _values(ctx: typer.Context, parameter: Any, typed: str) -> list[str]:
    if parameter.metavar not in ("TAG", "SITE", "SITE[@REF]"):
        return [each.value for each in parameter.shell_complete(ctx, typed) if each.type == "plain"]
    from watcher.app.application import App

    try:  # a key press neither creates a database nor upgrades one
        opened = App.open(
            context.target(ctx), lambda: context.settings(ctx), context.clock(ctx), read_only=True
        )
        with closing(opened):
            return list(
                opened.sites.tags(_MOST_TAGS) if parameter.metavar == "TAG" else opened.sites.names(typed)
            )
    except WatcherError:
        return []
