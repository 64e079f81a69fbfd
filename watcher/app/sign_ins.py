"""Finding out who a caller is: by a token, a sign-in, or a link in a mail. Anyone may ask."""

import hashlib
import hmac
import secrets
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection

from watcher.app.base import Part
from watcher.errors import WatcherError
from watcher.model.users import WEB_TOKEN, SignInLink, User
from watcher.store import users
from watcher.store.channels import SIGN_IN_MAIL

SIGN_IN_LASTS = timedelta(days=30)
LINK_LASTS = timedelta(minutes=15)

_LINK_REMEMBERED = timedelta(days=7)  # so that asking again from an old mail leads to the same page
_TOKEN_PREFIX = "watcher_"  # tells what a stray token is for, and keeps it from starting like an option


class SignIns(Part):
    def has_users(self) -> bool:
        """Also after the last is removed, which must not open the dashboard to all."""
        with self._database.reading() as connection:
            return users.ever_added(connection)

    def by_token(self, token: str) -> User | None:
        if self._is_web_token(token):
            return WEB_TOKEN
        with self._database.reading() as connection:
            return users.by_token(connection, hashed(token))

    def by_secret(self, secret: str) -> User | None:
        now = self._app.clock()
        with self._database.reading() as connection:
            if self._app.settings.web.token and users.has_sign_in(connection, self._keyed(secret), now):
                return WEB_TOKEN
            return users.by_sign_in(connection, hashed(secret), now)

    def start(self, token: str) -> str | None:
        """Gives the secret that stands for the new sign-in, or None for a wrong token."""
        # Looked up in the same transaction, so that no sign-in outlives a token that is being replaced.
        with self._database.writing() as connection:
            user = WEB_TOKEN if self._is_web_token(token) else users.by_token(connection, hashed(token))
            return self._start(connection, user) if user else None

    def end(self, secret: str) -> None:
        with self._database.writing() as connection:
            users.end_sign_ins(connection, [hashed(secret), self._keyed(secret)])

    def mail_link(self, address: str, page: str, url_of: Callable[[str], str]) -> None:
        """Does nothing for an address that no user has. `url_of` makes the link from its secret."""
        from watcher.channels.sign_in import send_link  # with the mail libraries
        from watcher.fetch import loop
        from watcher.monitor.outbox import note_direct_attempt

        with self._database.reading() as connection:
            if not ((smtp := self._app.settings.smtp) and users.by_email(connection, address)):
                return  # without taking a writer's turn
        secret, now = secrets.token_urlsafe(), self._app.clock()
        with self._database.writing() as connection:
            if not (user := users.by_email(connection, address)):
                return
            link = SignInLink(user, page, now + LINK_LASTS)
            users.add_link(connection, link, hashed(secret), now - _LINK_REMEMBERED)
        attempt = loop.run(send_link(user.name, address, url_of(secret), LINK_LASTS, smtp, now))
        with self._database.writing() as connection:
            note_direct_attempt(connection, SIGN_IN_MAIL, attempt, now)
        if attempt.error:
            raise WatcherError(f"the sign-in link for {user.name} was not sent: {attempt.error}")

    def link(self, secret: str) -> SignInLink | None:
        """Looking at a link does not use it up."""
        with self._database.reading() as connection:
            return users.link(connection, hashed(secret))

    def start_by_link(self, secret: str) -> str | None:
        """Gives the secret that stands for the new sign-in, or None for a link that is used or over."""
        with self._database.writing() as connection:
            link = users.link(connection, hashed(secret))
            if not link or not link.works_at(self._app.clock()):
                return None
            users.use_link(connection, hashed(secret))
            return self._start(connection, link.user)

    def _is_web_token(self, token: str) -> bool:
        """Compares hashes, so that not even the length shows in the time taken."""
        own = self._app.settings.web.token
        return bool(own and hmac.compare_digest(hashed(token), hashed(own)))

    def _start(self, connection: Connection, user: User) -> str:
        secret, now = secrets.token_urlsafe(), self._app.clock()
        secret_hash = self._keyed(secret) if user is WEB_TOKEN else hashed(secret)
        users.add_sign_in(connection, user, secret_hash, now, now + SIGN_IN_LASTS)
        return secret

    def _keyed(self, secret: str) -> bytes:
        """For a sign-in with the [web] token: another token ends it, and nothing stored betrays the token."""
        return hmac.digest(hashed(self._app.settings.web.token or ""), hashed(secret), "sha256")


def new_token() -> str:
    return _TOKEN_PREFIX + secrets.token_urlsafe()


def hashed(secret: str) -> bytes:
    """What is stored is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode("utf-8", "backslashreplace")).digest()
