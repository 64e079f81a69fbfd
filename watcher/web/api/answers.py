"""JSON answers, the paging of lists, and their OpenAPI description, which comes from `app.documents`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce
from operator import or_
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin, get_type_hints
from urllib.parse import quote, urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, create_model

from watcher.app.base import Window
from watcher.app.documents import KEYS, document
from watcher.model.options import MAX_NOTE_LENGTH
from watcher.web.context import Here

DEFAULT_LIMIT = 100
MAX_LIMIT = 1000

NOTE = f"Why, for whoever looks later. Up to {MAX_NOTE_LENGTH} characters."
OnlySite = Annotated[str, Query(description="Only this site.")]
STRICT = ConfigDict(extra="forbid", str_strip_whitespace=True)  # stripping also refuses a lone surrogate
Tags = Annotated[list[str] | None, Query(description="Only sites with this tag. Repeatable: any of them.")]

Responses = dict[int | str, dict[str, Any]]

T = TypeVar("T")


def answer(value: Any, status: int = 200, caveats: Iterable[str | None] = ()) -> Response:
    """In ASCII, like the commands' JSON, so that nothing a site sent can fail to be encoded."""
    response = Response(json.dumps(document(value)), status, media_type="application/json")
    return with_caveats(response, caveats)


def with_caveats(response: Response, caveats: Iterable[str | None]) -> Response:
    """What the commands say on stderr: that the version for a date may not be what was served then."""
    for caveat in filter(None, caveats):
        response.headers.append("Watcher-Caveat", caveat.encode("unicode_escape").decode())
    return response


class _Paging:
    def __init__(
        self,
        request: Request,
        context: Here,
        limit: Annotated[
            int, Query(ge=1, le=MAX_LIMIT, description="The most items to give.")
        ] = DEFAULT_LIMIT,
        offset: Annotated[int, Query(ge=0, le=10**9, description="How many items to skip.")] = 0,
    ) -> None:
        self.limit, self.offset, self.window = limit, offset, Window(limit, offset)
        self._path = context.prefix + quote(request.scope["path"], safe="/:")
        self._query = [pair for pair in request.query_params.multi_items() if pair[0] != "offset"]

    def page(self, items: Iterable[Any], total: int, caveats: Iterable[str | None] = ()) -> Response:
        following = self.offset + self.limit
        link = (
            f"{self._path}?{urlencode([*self._query, ('offset', following)])}" if following < total else None
        )
        found = {"items": list(items), "total": total, "limit": self.limit, "offset": self.offset}
        return answer(found | {"next": link}, caveats=caveats)

    def cut(self, whole: Sequence[Any], caveats: Iterable[str | None] = ()) -> Response:
        return self.page(whole[self.offset : self.offset + self.limit], len(whole), caveats)


Paging = Annotated[_Paging, Depends()]


class Failure(BaseModel):
    error: str = Field(description="The cause, then the next step.")


class Paged(BaseModel, Generic[T]):
    items: list[T]
    total: int = Field(description="How many items all pages have.")
    limit: int = Field(description="The most items of one page.")
    offset: int = Field(description="How many items come before this page.")
    next: str | None = Field(description="The path and query of the next page; null on the last.")


# Only for the description: the guard has checked the token before any route is reached.
TOKEN = Depends(HTTPBearer(auto_error=False, description="A user's token, or the `[web] token`."))
FAILURES: Responses = {
    "4XX": {"model": Failure, "description": "The request was wrong, or was refused."},
    503: {"model": Failure, "description": "The work could not be done."},
}


def gives(value: type, *statuses: int) -> Responses:
    return {status: {"model": _model(value)} for status in statuses or (200,)}


def gives_page(value: type) -> Responses:
    return {200: {"model": Paged[_model(value)]}}  # type: ignore[misc]


@cache
def _model(value: type) -> Any:
    keys: dict[str, Any] = {
        name: (_as_json(key.type or _type_at(value, str(key.source or name))), Field(description=key.meaning))
        for name, key in KEYS[value.__name__].items()
    }
    return create_model(value.__name__, **keys)


def _type_at(kind: Any, path: str) -> Any:
    """Whatever lies behind an attribute that may be None may be None too."""
    optional = False
    for name in path.split("."):
        if isinstance(kind, UnionType):
            optional, (kind,) = True, set(get_args(kind)) - {NoneType}
        member = getattr(kind, name, None)
        kind = (
            get_type_hints(member.fget)["return"]
            if isinstance(member, property)
            else get_type_hints(kind)[name]
        )
    return kind | None if optional else kind


def _as_json(kind: Any) -> Any:
    container, members = get_origin(kind), [_as_json(each) for each in get_args(kind) if each is not ...]
    if container is UnionType:
        return reduce(or_, members)
    if container in (list, tuple):
        return GenericAlias(list, members[0])
    if container in (dict, Mapping):
        return GenericAlias(dict, (str, members[1]))
    return _model(kind) if getattr(kind, "__name__", "") in KEYS else kind
