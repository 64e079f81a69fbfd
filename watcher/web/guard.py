"""What stands before every route: the Host check, who is asking, the cross-site check, bounds."""

import base64
import logging

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from watcher.errors import WatcherError
from watcher.model.users import OPEN_DASHBOARD, STRANGER, WEB_TOKEN, User
from watcher.origins import origin_of
from watcher.web import failures, links
from watcher.web.address import LOCK_IT, answers_to, has_short_token, is_forwarded, may_be_open
from watcher.web.context import Context
from watcher.web.throttle import ThrottledError, client_of

MIB = 1024 * 1024
MAX_UPLOAD_BYTES = 16 * MIB
MAX_BODY_BYTES = MIB

_UPLOADS = ("/import", "/api/v1/import")
_HEADERS = {
    b"content-security-policy": b"default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    b"base-uri 'none'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",  # with no-referrer, our own forms would come from the origin `null`
    b"cross-origin-resource-policy": b"same-origin",
    b"x-robots-tag": b"noindex",
    b"cache-control": b"no-store",
}

COOKIE = "watcher_session"

log = logging.getLogger("watcher")


class Guard:
    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app = app
        self._context = context

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                given = {name for name, _ in message["headers"]}
                message["headers"] += [header for header in _HEADERS.items() if header[0] not in given]
            await send(message)

        # A proxy may or may not have cut our folder off the path.
        prefix = self._context.prefix
        if prefix and f"{scope['path']}/".startswith(f"{prefix}/"):
            scope = {**scope, "path": scope["path"].removeprefix(prefix) or "/"}
        scope = {**scope, "path": links.with_site_key(scope["path"]), "state": {}}
        if scope["method"] == "HEAD":  # the server leaves the body out
            scope = {**scope, "method": "GET"}
        limit = MAX_UPLOAD_BYTES if scope["path"] in _UPLOADS else MAX_BODY_BYTES
        refusal = await self._refusal(Request(scope), limit)
        await (refusal or self._app)(scope, _bounded(receive, limit), send_guarded)

    async def _refusal(self, request: Request, limit: int) -> Response | None:
        context, path = self._context, request.scope["path"]
        if path == "/healthz":
            return None
        if not answers_to(request.headers.get("host", ""), context.address, context.settings.web):
            return failures.bare(
                request, 400, "watcher does not answer to this host name; set it as base_url under [web]"
            )
        if request.method != "GET" and _is_cross_site(request, context.settings.web.base_url):
            return failures.bare(request, 403, "this request came from another site, so nothing was changed")
        if not f"{path}/".startswith("/sign-in/") and (
            refusal := await run_in_threadpool(_admit, request, context)
        ):
            return refusal
        if int(request.headers.get("content-length", 0)) > limit:
            return failures.explained(request, 413, _too_large(limit))
        return None


def _admit(request: Request, context: Context) -> Response | None:
    """Notes who is asking, or gives the refusal."""
    try:
        if not (user := _identified(request, context)):
            return failures.unauthorised(request)
    except ThrottledError as error:
        response = failures.bare(request, 429, str(error))
        response.headers["Retry-After"] = str(error.seconds)
        return response
    except WatcherError as error:
        log.error("%s", error)  # it names the database, which is not for strangers
        return failures.bare(request, 503, failures.UNAVAILABLE)
    if user is OPEN_DASHBOARD and not _may_enter_freely(request, context):
        return failures.bare(
            request, 403, f"this request came through a proxy, and watcher has no sign-in yet; {LOCK_IT}"
        )
    request.state.user = user
    return None


def _may_enter_freely(request: Request, context: Context) -> bool:
    web = context.settings.web
    if web.proxy_signs_in or context.demo:  # the demo holds nothing, and fetches nothing
        return True
    return may_be_open(context.address, web) and not is_forwarded(
        request.headers, request.scope["http_version"]
    )


def _identified(request: Request, context: Context) -> User | None:
    if context.is_open():
        return OPEN_DASHBOARD
    sign_ins, secret = context.app_for(STRANGER).sign_ins, request.cookies.get(COOKIE)
    signed_in = sign_ins.by_secret(secret) if secret else None
    authorization = request.headers.get("authorization", "")
    if not (token := _offered_token(authorization, basic=request.scope["path"] == "/feed.atom")):
        return signed_in
    user = sign_ins.by_token(token)
    # Behind a proxy all clients look alike, so a stranger's guesses stop only a token that can be guessed.
    if user and not (user is WEB_TOKEN and has_short_token(context.settings.web)):
        return user
    try:
        context.throttles.guesses.count(client_of(request), context.clock(), hash(token), right=bool(user))
    except ThrottledError:
        if not signed_in:
            raise
        return signed_in
    return user or signed_in


def _is_cross_site(request: Request, base_url: str | None) -> bool:
    """Browsers say where a request began, and no page can alter that. Other programs say nothing."""
    if fetch_site := request.headers.get("sec-fetch-site"):
        return fetch_site not in ("same-origin", "none")
    source = request.headers.get("origin") or request.headers.get("referer")
    if not source:
        return False
    host = request.headers["host"]
    own = {origin_of(each) for each in (f"http://{host}", f"https://{host}", base_url or "")} - {None}
    return origin_of(source) not in own


def _bounded(receive: Receive, limit: int) -> Receive:
    """For a body that does not say its length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counted


def _too_large(limit: int) -> str:
    step = "split the file, or use `watcher import`" if limit == MAX_UPLOAD_BYTES else "send less at once"
    return f"the request is larger than the limit of {limit // MIB} MiB; {step}"


def _offered_token(authorization: str, *, basic: bool) -> str:
    """`basic` also takes it as the password of any user name, which is all that feed readers can send."""
    scheme, _, value = authorization.strip().partition(" ")
    if basic and scheme.lower() == "basic":
        try:
            return base64.b64decode(value).decode().partition(":")[2]
        except ValueError:
            return ""
    return value.strip() if scheme.lower() == "bearer" else ""
