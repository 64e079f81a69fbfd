"""Users, as an admin manages them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from watcher.app.base import Part
from watcher.app.sign_ins import hashed, new_token
from watcher.errors import InputError, NotFoundError
from watcher.model.options import parse_single_tags
from watcher.model.sites import EVERYTHING, Site
from watcher.model.users import OPERATOR, User, UserRole, parse_name, parse_role
from watcher.settings.fields import is_email_address
from watcher.store import sites, users
from watcher.store.sites import SiteFilter
from watcher.text import nearest, shorten
from watcher.times import parse_timezone

_LONGEST_ADDRESS = 254
_SITES_NAMED = 100


@dataclass(frozen=True, slots=True)
class SitesSeen:
    """What a user's tags open to them, also of sites of which only the history is kept."""

    count: int
    first: tuple[Site, ...]  # with all their tags


@dataclass(frozen=True, slots=True)
class IssuedToken:
    user: User
    token: str = field(repr=False)
    sees: SitesSeen
    notes: tuple[str, ...] = ()  # what may keep this user from getting what was meant


class Users(Part):
    def listed(self) -> tuple[User, ...]:
        self._app.require_everything()
        with self._database.reading() as connection:
            return tuple(users.listed(connection))

    def named(self, name: str) -> User:
        with self._database.reading() as connection:
            return self._named(connection, name)

    def sites_seen(self, name: str) -> SitesSeen:
        with self._database.reading() as connection:
            return _seen_by(connection, self._named(connection, name))

    def add(
        self, name: str, role: str, tags: Sequence[str] = (), email: str = "", timezone: str = ""
    ) -> IssuedToken:
        """Without tags, the user sees all sites."""
        self._app.require_everything()
        blank = User(parse_name(name), UserRole.VIEWER, added_at=self._app.clock())
        user, token, settings = _edited(blank, role, tags, email, timezone), new_token(), self._app.settings
        with self._database.writing() as connection:
            if any(each.name == user.name for each in users.listed(connection)):
                raise InputError(f"there is a user {user.name} already; choose another name")
            _require_own_address(connection, user)
            locks = not (settings.web.token or users.ever_added(connection))
            if locks and user.role != UserRole.ADMIN and self._app.user != OPERATOR:
                raise InputError(
                    "with the first user everyone has to sign in; first add an admin for yourself"
                )
            user = users.add(connection, user, hashed(token))
            sees = _seen_by(connection, user)
            notes = [
                f"No site has the tag {tag!r} yet."
                for tag in self._app.unknown_tags(connection, user.tags or ())
            ]
        if user.email and not (settings.smtp and settings.web.base_url):
            notes.append("For sign-in links by mail, the settings need [smtp], and `base_url` under [web].")
        if locks:
            notes.append("From now on, everyone has to sign in to the dashboard and the API.")
        return IssuedToken(user, token, sees, tuple(notes))

    def edit(
        self,
        name: str,
        role: str | None = None,
        tags: Sequence[str] | None = None,
        email: str | None = None,
        timezone: str | None = None,
    ) -> User:
        """None keeps a value, and an empty one clears it. It holds from the user's next request."""
        with self._database.writing() as connection:
            old = self._named(connection, name)
            user = _edited(old, role, tags, email, timezone)
            if user.id == self._app.user.id and user.role != UserRole.ADMIN:
                raise InputError("you cannot give up your own role; ask another admin")
            _require_own_address(connection, user)
            users.save(connection, user)
            if old.email and user.email != old.email:  # whoever reads the old mailbox may have signed in
                users.end_all_sign_ins(connection, user)
        return user

    def set_own_timezone(self, timezone: str) -> None:
        """An empty one follows the settings."""
        if (id_ := self._app.user.id) is None:
            raise InputError("only a user has a time zone of their own; set `timezone` under [watch]")
        with self._database.writing() as connection:
            users.set_timezone(connection, id_, _parse_timezone(timezone))

    def replace_token(self, name: str) -> IssuedToken:
        """The old token, and the user's sign-ins and links, end at once."""
        token = new_token()
        with self._database.writing() as connection:
            user = self._named(connection, name)
            users.replace_token(connection, user, hashed(token))
            return IssuedToken(user, token, _seen_by(connection, user))

    def remove(self, name: str) -> User:
        """What they did stays on record under their name."""
        with self._database.writing() as connection:
            user = self._named(connection, name)
            if user.id == self._app.user.id:
                raise InputError("you cannot remove yourself; ask another admin")
            users.remove(connection, user)
        return user

    def _named(self, connection: Connection, name: str) -> User:
        self._app.require_everything()
        known = {user.name: user for user in users.listed(connection)}
        if user := known.get(name.strip().lower()):
            return user
        cause = f"there is no user {shorten(name, 64)!r}"
        if guess := nearest(name, known):
            raise NotFoundError(f"{cause}; did you mean {guess}?")
        raise NotFoundError(cause, hint="user")


def _seen_by(connection: Connection, user: User) -> SitesSeen:
    which = SiteFilter(EVERYTHING, tags=user.tags or (), removed=True)
    return SitesSeen(
        sites.count(connection, which), tuple(sites.listed(connection, which, limit=_SITES_NAMED))
    )


def _edited(
    user: User, role: str | None, tags: Sequence[str] | None, email: str | None, timezone: str | None
) -> User:
    user = replace(
        user,
        role=user.role if role is None else parse_role(role),
        tags=user.tags if tags is None else parse_single_tags(tags, "give each by itself") or None,
        email=user.email if email is None else _parse_address(email),
        timezone=user.timezone if timezone is None else _parse_timezone(timezone),
    )
    if tags and not user.tags:  # an unset shell variable must not show a client everything
        raise InputError("the tag is empty", hint="empty_tag")
    if user.tags and user.role == UserRole.ADMIN:
        raise InputError("an admin sees all sites, and so has no tags; make this user an editor instead")
    return user


def _require_own_address(connection: Connection, user: User) -> None:
    if user.email and (other := users.by_email(connection, user.email)) and other.id != user.id:
        raise InputError(f"{other.name} has the address {user.email} already; give another")


def _parse_address(text: str) -> str | None:
    address = text.strip().lower()
    if address and not (
        len(address) <= _LONGEST_ADDRESS and address.isprintable() and is_email_address(address)
    ):
        raise InputError(f"{shorten(text, 60)!r} is not an email address; write it like name@example.com")
    return address or None


def _parse_timezone(text: str) -> str | None:
    return parse_timezone(text) if text.strip() else None
