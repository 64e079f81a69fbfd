"""The token, and the cookie that stands for it after a sign-in."""

import base64
import hashlib
import hmac
import re
from datetime import datetime, timedelta

COOKIE = "watcher_session"
SESSION = timedelta(days=30)


def is_token(offered: str, token: str) -> bool:
    """Compares digests, so that not even the length shows in the time taken."""
    return hmac.compare_digest(_digest(offered), _digest(token))


def offered_token(authorization: str, *, basic: bool) -> str:
    """`basic` also takes it as the password of any user name, which is all that feed readers can send."""
    scheme, _, value = authorization.strip().partition(" ")
    if basic and scheme.lower() == "basic":
        try:
            return base64.b64decode(value).decode().partition(":")[2]
        except ValueError:
            return ""
    return value.strip() if scheme.lower() == "bearer" else ""


def new_session(token: str, now: datetime) -> str:
    """It does not hold the token, and a new token ends it."""
    return _signed(str(int((now + SESSION).timestamp())), token)


def is_session(cookie: str, token: str, now: datetime) -> bool:
    match = re.fullmatch(r"([0-9]{1,12})\.[0-9a-f]{64}", cookie)
    return bool(match and is_token(cookie, _signed(match[1], token)) and int(match[1]) > now.timestamp())


def _signed(until: str, token: str) -> str:
    return f"{until}.{hmac.new(_digest(token), f'session {until}'.encode(), 'sha256').hexdigest()}"


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).digest()
