"""Users, for admins."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from watcher.app.users import IssuedToken
from watcher.model.users import User
from watcher.web.api.answers import STRICT, Paging, answer, gives, gives_page
from watcher.web.context import Application
from watcher.web.roles import for_admins

router = APIRouter(prefix="/api/v1/users", tags=["users"])


class UserRequest(BaseModel):
    model_config = STRICT

    name: str = Field(description="One word.")
    role: str = Field(description="`viewer`, `editor` or `admin`.")
    tags: list[str] = Field(
        [], description="One tag an item. They see the sites with any of these, and without tags, all."
    )
    email: str = Field("", description="Where they can have a sign-in link sent.")
    timezone: str = Field("", description="For the times on their pages, such as `Europe/Berlin`.")


@router.get("", responses=gives_page(User))
@for_admins
def list_users(app: Application, paging: Paging) -> Response:
    """Like `watcher users`."""
    return paging.cut(app.users.listed())


@router.post("", status_code=201, responses=gives(IssuedToken, 201))
@for_admins
def add_user(app: Application, body: UserRequest) -> Response:
    """Like `watcher users add`. Only this answer has the token."""
    return answer(app.users.add(body.name, body.role, body.tags, body.email, body.timezone), 201)


@router.post("/{name}/token", responses=gives(IssuedToken))
@for_admins
def replace_token(app: Application, name: str) -> Response:
    """Like `watcher users token`: the old token and the user's sign-ins end at once."""
    return answer(app.users.replace_token(name))


@router.delete("/{name}", status_code=204)
@for_admins
def remove_user(app: Application, name: str) -> None:
    """Like `watcher users remove`."""
    app.users.remove(name)
