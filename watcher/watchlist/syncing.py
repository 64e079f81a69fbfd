"""Making the watchlist, or one team's part of it, match a file: which rows count, and which sites go."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection

from watcher.errors import InputError
from watcher.model.options import parse_tags
from watcher.model.sites import Scope, Site, SiteOptions, State
from watcher.origins import short_name
from watcher.store import sites as stored
from watcher.store.sites import SiteFilter
from watcher.text import listing as in_words
from watcher.text import plural
from watcher.watchlist.reading import ParsedWatchlist
from watcher.watchlist.variants import variants_of


@dataclass(frozen=True, slots=True)
class Team:
    """The sites with one tag, as they stood before the import."""

    tag: str
    sites: dict[int, Site]
    own_tags: frozenset[str]  # its tag, and those of the file that no site outside the team and the file has
    kept_tags: frozenset[str]  # of other sites, stopped ones too, that the file does not use


def narrow_to_team(connection: Connection, scope: Scope, listing: ParsedWatchlist, tag: str) -> Team:
    """Gives the team's rows its tag, and drops the rows of other teams from `listing`."""
    own: dict[str, Site] = {}
    others: set[str] = set()
    stopped_others: set[str] = set()
    for site in stored.listed(connection, SiteFilter(scope, removed=True)):
        stopped = site.state == State.REMOVED
        if tag not in site.tags and site.origin not in listing.options:
            (stopped_others if stopped else others).update(site.tags)
        elif tag in site.tags and not stopped:
            own[site.origin] = site
    rows = {origin: given.get("tags", ()) for origin, given in listing.options.items()}
    used = {each for tags in rows.values() for each in tags}
    # A sheet of all teams that has lost this team's last row must not pass for the team's own sheet.
    if own and used and tag not in used and own.keys().isdisjoint(rows):
        raise InputError(
            f"{listing.name} has neither the tag {tag!r} nor any of the sites that have it now; "
            "check the file, or remove those sites first"
        )
    for origin, tags in rows.items():
        if not (tags and tag in used):
            tags = parse_tags([tag, *(tags or listing.defaults.get("tags", ()))])
            listing.options[origin] |= {"tags": tags}
        elif tag not in tags and origin not in own:
            del listing.options[origin]
    if dropped := len(rows) - len(listing.options):
        listing.notes.append(f"Left out {plural(dropped, 'row')} with other tags than {tag!r}.")
    if not own and tag not in used:
        listing.notes.append(f"No site has the tag {tag!r} yet. Every site in the file gets it.")
    return Team(
        tag,
        {site.id: site for site in own.values()},
        frozenset({tag} | used - others),
        frozenset((others | stopped_others) - used),
    )


def lacking(
    connection: Connection, scope: Scope, listing: ParsedWatchlist, team: Team | None
) -> tuple[dict[int, str], list[SiteOptions]]:
    """By id, the sites that a sync removes; and those that only leave the team, as others have them too."""
    if team is None:
        return _unlisted(stored.origins(connection, SiteFilter(scope)), listing), []
    unlisted = _unlisted(((id_, site.origin) for id_, site in team.sites.items()), listing)
    shared = [team.sites[id_] for id_ in unlisted if not team.own_tags.issuperset(team.sites[id_].tags)]
    if shared:
        listing.notes.append(
            f"The file lacks {in_words([short_name(site.origin) for site in shared])}. A site that has "
            f"another team's tag too stays watched, and only loses the tag {team.tag!r} and its recipients."
        )
    for site in shared:
        del unlisted[site.id]
    return unlisted, [
        SiteOptions(
            site.origin,
            {
                "tags": tuple(tag for tag in site.tags if tag != team.tag),
                "notify": tuple(name for name in site.notify if site.owners_of(name) != (team.tag,)),
            },
        )
        for site in shared
    ]


def _unlisted(watched: Iterable[tuple[int, str]], listing: ParsedWatchlist) -> dict[int, str]:
    """Without any that the file may mean after all. Those get a note."""
    skipped = {row.site for row in listing.bad_rows}
    if "variants" in listing.columns:
        skipped |= {variant for site in skipped if site for variant in variants_of(site)}
    found = {
        id_: origin for id_, origin in watched if origin not in listing.options and origin not in skipped
    }
    if spared := [listing.elsewhere[origin] for origin in found.values() if origin in listing.elsewhere]:
        listing.notes.append(
            f"Kept {plural(len(spared), 'site')} named only on a sheet that was not read "
            f"({in_words([repr(title) for title in dict.fromkeys(spared)])}). "
            "To sync with one sheet alone, save it as CSV."
        )
        found = {id_: origin for id_, origin in found.items() if origin not in listing.elsewhere}
    if found and None in skipped:
        row = next(each.row for each in listing.bad_rows if each.site is None)
        listing.notes.append(
            f"The file lacks {plural(len(found), 'watched site')}, but none was removed: "
            f"row {row} may be meant for one. Mend or delete the rows whose site cannot be read."
        )
        return {}
    return found
