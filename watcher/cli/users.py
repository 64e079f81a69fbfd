"""Who may use the dashboard and the API: `users`."""

from __future__ import annotations

from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.cli.arguments import Json, argument, option
from watcher.cli.output import caution, note, print_json, print_table, say
from watcher.errors import InputError
from watcher.model.users import User
from watcher.origins import short_name
from watcher.text import listing, plural
from watcher.times import readable

if TYPE_CHECKING:
    from watcher.app.users import IssuedToken, SitesSeen

app = typer.Typer()
users = typer.Typer(invoke_without_command=True, subcommand_metavar="[COMMAND]")
app.add_typer(users, name="users")

Name = Annotated[str, argument("NAME", "The user's name.")]
Tags = Annotated[list[str] | None, option("--tag TAG", "They see only the sites with this tag. Repeatable.")]
Email = Annotated[str | None, option("ADDRESS", "Where they can have a sign-in link sent.")]
Timezone = Annotated[str | None, option("ZONE", "For the times on their pages, such as Europe/Berlin.")]
_ROLE = option(
    "--role admin|editor|viewer",
    "A viewer reads, an editor also changes sites and alerts, and an admin may do everything.",
)


@users.callback()
def show_users(ctx: typer.Context, as_json: Json = False) -> None:
    """List, add and remove the users of the dashboard and the API.

    Example: watcher users
    """
    if ctx.invoked_subcommand:
        return

    listed = context.app(ctx).users.listed()
    if as_json:
        print_json(listed)
    elif listed:
        rows = (_row(each, context.zone(ctx)) for each in listed)
        print_table(["NAME", "ROLE", "SITES", "EMAIL", "TIME ZONE", "LAST SIGN-IN"], rows)
    else:
        say("There are no users. Add one with `watcher users add NAME --role admin`.")


def _row(user: User, zone: tzinfo) -> list[str]:
    return [
        user.name,
        user.role,
        ", ".join(user.tags) if user.tags else "(all)",
        user.email or "-",
        user.timezone or "-",
        readable(user.last_sign_in_at, zone) if user.last_sign_in_at else "never",
    ]


@users.command()
def add(
    ctx: typer.Context,
    name: Name,
    role: Annotated[str, _ROLE],
    tags: Tags = None,
    email: Email = None,
    timezone: Timezone = None,
    as_json: Json = False,
) -> None:
    """Add a user, and print their token once.

    Example: watcher users add client-a --role viewer --tag client-a --email seo@example.com
    """
    issued = context.app(ctx).users.add(name, role, tags or (), email or "", timezone or "")
    _print_token(issued, f"Added {issued.user.name} as {_reach(issued.user)}.", as_json)


@users.command()
def edit(
    ctx: typer.Context,
    name: Name,
    role: Annotated[str | None, _ROLE] = None,
    tags: Tags = None,
    all_sites: Annotated[bool, option("--all-sites", "Take their tags away, so they see all.")] = False,
    email: Email = None,
    timezone: Timezone = None,
) -> None:
    """Change a user's role, tags, address or time zone. What you leave out stays, and so does their token.

    Example: watcher users edit client-a --timezone America/New_York
    """
    if tags and all_sites:
        raise InputError("--tag limits the user and --all-sites does not; give one of them")
    user = context.app(ctx).users.edit(name, role, () if all_sites else tags or None, email, timezone)
    say(f"Saved {user.name}, {_reach(user)}.")
    _note_sites(user, context.app(ctx).users.sites_seen(user.name))


def _note_sites(user: User, sees: SitesSeen) -> None:
    if user.tags and sees.count:
        names = listing([short_name(site.origin) for site in sees.first], len(sees.first), of=sees.count)
        note(f"{user.name} sees {plural(sees.count, 'site')}: {names}.")
    elif user.tags:
        note(f"{user.name} sees no site yet.")


def _reach(user: User) -> str:
    return f"{user.role} of {f'the sites tagged {listing(user.tags, 12)}' if user.tags else 'all sites'}"


@users.command()
def token(ctx: typer.Context, name: Name, as_json: Json = False) -> None:
    """Give a user a new token. The old one and their sign-ins end at once.

    Example: watcher users token client-a
    """
    issued = context.app(ctx).users.replace_token(name)
    _print_token(issued, f"The old token and the sign-ins of {issued.user.name} have ended.", as_json)


def _print_token(issued: IssuedToken, done: str, as_json: bool) -> None:
    """Only the token goes to stdout, so that a script can take it."""
    if as_json:
        print_json(issued)
    else:
        note(f"{done} This token is shown only now:")
        say(issued.token)
        _note_sites(issued.user, issued.sees)
    caution(*issued.notes)


@users.command()
def remove(ctx: typer.Context, name: Name) -> None:
    """Remove a user. Their token and their sign-ins end at once.

    Example: watcher users remove client-a
    """
    say(f"Removed {context.app(ctx).users.remove(name).name}.")
    if not (context.settings(ctx).web.token or context.app(ctx).users.listed()):
        caution("Nobody can sign in to the dashboard now. Add a user, or set `token` under [web].")
