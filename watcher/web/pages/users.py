"""The users, for admins, and each user's own account."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from watcher.errors import InputError
from watcher.times import timezones
from watcher.web import links
from watcher.web.context import Application, Here
from watcher.web.rendering import redirect, render
from watcher.web.roles import for_admins, for_viewers

Text = Annotated[str, Form()]
Ticked = Annotated[bool, Form()]

router = APIRouter()


@router.get("/users")
@for_admins
def users_page(request: Request, app: Application) -> Response:
    return render(request, "users.html", users=app.users.listed(), timezones=timezones().values())


@router.post("/users")
@for_admins
def create_user(
    request: Request,
    app: Application,
    name: Text = "",
    role: Text = "",
    tags: Text = "",
    all_sites: Ticked = False,
    email: Text = "",
    timezone: Text = "",
) -> Response:
    issued = app.users.add(name, role, _scope(role, tags, all_sites), email, timezone)
    return render(request, "token.html", issued=issued)


@router.get("/users/{name}")
@for_admins
def user_page(request: Request, app: Application, name: str) -> Response:
    user, sees = app.users.named(name), app.users.sites_seen(name)
    return render(request, "user.html", shown=user, sees=sees, timezones=timezones().values())


@router.post("/users/{name}/settings")
@for_admins
def edit_user(
    context: Here,
    app: Application,
    name: str,
    role: Text = "",
    tags: Text = "",
    all_sites: Ticked = False,
    email: Text = "",
    timezone: Text = "",
) -> Response:
    user = app.users.edit(name, role, _scope(role, tags, all_sites), email, timezone)
    return redirect(context, links.quoted(f"/users/{user.name}"), "saved")


@router.post("/users/{name}/token")
@for_admins
def new_token(request: Request, app: Application, name: str) -> Response:
    return render(request, "token.html", issued=app.users.replace_token(name))


@router.post("/users/{name}/remove")
@for_admins
def remove(context: Here, app: Application, name: str) -> Response:
    app.users.remove(name)
    return redirect(context, "/users", "user_removed")


@router.get("/account")
@for_viewers
def account_page(request: Request, app: Application) -> Response:
    return render(request, "account.html", shown=app.user, timezones=timezones().values())


@router.post("/account")
@for_viewers
def save_account(context: Here, app: Application, timezone: Text = "") -> Response:
    app.users.set_own_timezone(timezone)
    return redirect(context, "/account", "saved")


def _scope(role: str, tags: str, all_sites: bool) -> list[str]:
    """A field that was forgotten must not show a client everything."""
    if role != "admin" and bool(tags.strip()) == all_sites:
        raise InputError("either give the tags of their sites, or tick “All sites”")
    return tags.strip().splitlines()
