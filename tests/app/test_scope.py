"""Outside its scope, a site, tag, alert or mute does not exist for any method of the application."""

import inspect
import io
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.support.sites import BLOCKED
from watcher.app.application import App
from watcher.archive.cells import Cell
from watcher.errors import ForbiddenError, InputError, NotFoundError
from watcher.model.fetched import Outcome
from watcher.model.history import Version
from watcher.model.sites import EVERYTHING, Scope
from watcher.settings.load import load

pytestmark = pytest.mark.database

PARTS = ("sites", "watchlists", "history", "alerts", "reports", "summaries", "status", "transfer", "users")


def listed(text):
    return io.BytesIO(text.encode())


def all_blocking(app):
    """A tally by which every site blocks a crawler, and that crawler."""
    found, _ = app.reports.totals(agents=["GPTBot"])
    return replace(found, cells=dict.fromkeys(found.cells, (Cell("blocked"),))), found.crawlers[0]


# Each is given the application, and the name of a site, a tag, an alert's id or a folder.
BY_SITE = {
    "sites.status": lambda app, site: app.sites.status(site),
    "sites.add": lambda app, site: app.sites.add([site], {}),
    "sites.edit": lambda app, site: app.sites.edit(site, {"every": "1h"}),
    "sites.proposed": lambda app, site: app.sites.proposed(site, {}),
    "sites.watch_again": lambda app, site: app.sites.watch_again(site, {}),
    "alerts.mutes": lambda app, site: app.alerts.mutes(site),
    "sites.check": lambda app, site: app.sites.check([site]),
    "watchlists.import_list": lambda app, site: app.watchlists.import_list(listed(site), "list", {}),
    "history.timeline": lambda app, site: app.history.timeline(site),
    "history.activity": lambda app, site: app.history.activity(site),
    "history.periods": lambda app, site: app.history.periods(site),
    "history.ends": lambda app, site: app.history.ends([site]),
    "history.access": lambda app, site: app.history.access(site),
    "history.deciding_rules": lambda app, site: app.history.deciding_rules(site, [1], ["GPTBot"]),
    "history.place": lambda app, site: app.history.place(site, 1),
    "status.test_recipients": lambda app, site: app.status.test_recipients(site),
    "history.version": lambda app, site: app.history.version(site),
    "history.change": lambda app, site: app.history.change(site),
    "history.lint": lambda app, site: app.history.lint(site),
    "history.try_url": lambda app, site: app.history.try_url(site, "/"),
    "history.blame": lambda app, site: app.history.blame(site),
    "history.search": lambda app, site: app.history.search("Disallow", [site]),
    "history.changes": lambda app, site: app.history.changes(site),
    "alerts.events": lambda app, site: app.alerts.events(site),
    "alerts.outages": lambda app, site: app.alerts.outages(site, most=9),
    "alerts.fix": lambda app, site: app.alerts.fix(site),
    "alerts.approve": lambda app, site: app.alerts.approve([(site, "latest")]),
    "alerts.mute": lambda app, site: app.alerts.mute([site], [], "1h"),
    "alerts.unmute": lambda app, site: app.alerts.unmute([site]),
    "reports.access": lambda app, site: app.reports.access([site]),
    "reports.totals": lambda app, site: app.reports.totals([site]),
    "summaries.of": lambda app, site: app.summaries.of([site]),
    "reports.transitions": lambda app, site: app.reports.transitions([site]),
    "sites.pause": lambda app, site: app.sites.pause([site]),
    "sites.resume": lambda app, site: app.sites.resume([site]),
    "sites.remove": lambda app, site: app.sites.remove([site], purge=True),
}
BY_TAG = {
    "sites.listed": lambda app, tags: app.sites.listed(tags),
    "sites.count": lambda app, tags: app.sites.count(tags),
    "sites.check": lambda app, tags: app.sites.check((), tags),
    "watchlists.export_list": lambda app, tags: list(app.watchlists.export_list(tags)),
    "history.search": lambda app, tags: app.history.search("Disallow", (), tags),
    "history.changes": lambda app, tags: app.history.changes(None, tags),
    "alerts.events": lambda app, tags: app.alerts.events(None, tags),
    "reports.overview": lambda app, tags: app.reports.overview(tags, most_broken=9, most_changes=9),
    "reports.access": lambda app, tags: app.reports.access((), tags),
    "summaries.of": lambda app, tags: app.summaries.of((), tags),
    "reports.transitions": lambda app, tags: app.reports.transitions((), tags),
    "reports.totals": lambda app, tags: app.reports.totals((), tags),
    "reports.blocking": lambda app, tags: app.reports.blocking(*all_blocking(app), tags),
    "reports.only_imported": lambda app, tags: app.reports.only_imported(tags),
    "reports.extent": lambda app, tags: app.reports.extent(tags),
}
CHANGES_BY_TAG = {
    "sites.add": lambda app, tags: app.sites.add(["new.example"], {"tags": tags}, fetch=False),
    "sites.pause": lambda app, tags: app.sites.pause((), tags),
    "sites.resume": lambda app, tags: app.sites.resume((), tags),
    "sites.remove": lambda app, tags: app.sites.remove((), tags),
    "history.latest_versions": lambda app, tags: list(app.history.latest_versions(tags)),
    "alerts.partly_muted": lambda app, tags: app.alerts.partly_muted(tags),
    "alerts.approve": lambda app, tags: app.alerts.approve((), tags),
    "alerts.mute": lambda app, tags: app.alerts.mute((), tags, "1h"),
}
BY_ALERT = {
    "alerts.detail": lambda app, alert: app.alerts.detail(alert),
    "alerts.acknowledge": lambda app, alert: app.alerts.acknowledge([alert]),
}
WHOLE_MONITOR = {
    "status.health": (),
    "status.check_counts": (),
    "status.count_unheard": (),
    "status.daemon_runs": (),
    "status.run_daemon": (load,),
    "status.channels": (),
    "status.retry_channels": (),
    "status.discard_deliveries": ("hook",),
    "status.test_channels": (),
    "transfer.import_history": ([],),
    "transfer.backfill": ("a.example", "http://127.0.0.1:9"),
    "transfer.verify": (),
    "transfer.compact": (),
    "users.listed": (),
    "users.named": ("anna",),
    "users.sites_seen": ("anna",),
    "users.add": ("anna", "admin"),
    "users.edit": ("anna",),
    "users.replace_token": ("anna",),
    "users.remove": ("anna",),
    "transfer.backup": (None,),
    "transfer.restore": (None,),
}
TESTED_ONE_BY_ONE = {
    "sites.tags",
    "sites.has_tags",
    "sites.stances",
    "alerts.next_check",
    "sites.names",
    "reports.open_by_tag",
    "alerts.mutes",
    "alerts.count_open",
    "history.compare",
    "transfer.export_list",
    "transfer.export_history",
    "status.database_answers",
    "users.set_own_timezone",
    "sites.unreachable",
}


@pytest.fixture
def clients(world, database, clock, make_site):
    """Two blocked sites, with alerts 1 and 2. The scope has the first, which also has the rival's tag."""
    own, foreign = make_site(), make_site()
    world.add(own, "--tag", "own", "--tag", "rival")
    world.add(foreign, "--tag", "rival", "--key-url", "/secret")
    for site in (own, foreign):
        site.serve(BLOCKED)
        world.run("check", site.origin)
    world.run("mute", foreign.origin, "--tag", "rival", "--for", "1d")
    app = App(database, lambda: load(world.settings_path), clock, Scope(("own",)))
    return SimpleNamespace(
        app=app, admin=replace(app, scope=EVERYTHING), own=own.origin, foreign=foreign.origin
    )


def assert_no_trace(clients, value):
    assert clients.foreign not in str(value) and "rival" not in str(value)


def everything(app):
    return app.sites.listed(removed=True), app.alerts.events(), app.alerts.mutes()


def test_only_a_recipient_that_cannot_be_reached_gets_a_note(clients):
    assert "nobody" in clients.app.sites.unreachable(["nobody"])[0]
    assert clients.admin.sites.unreachable(["hook"]) == ()


def test_a_tag_outside_the_scope_is_had_by_no_site(clients):
    assert [clients.app.sites.has_tags([tag]) for tag in ("own", "rival", "absent")] == [True, False, False]


def test_no_stance_or_next_check_tells_of_a_site_outside_the_scope(clients):
    clients.admin.sites.edit(clients.foreign, {"ai": "block"})
    assert clients.admin.sites.stances() and not clients.app.sites.stances()
    assert clients.admin.alerts.next_check(clients.foreign) and not clients.app.alerts.next_check(
        clients.foreign
    )


def test_every_method_is_tested_here(database):
    app = App(database, None, None)
    assert {name for name, each in vars(App).items() if isinstance(each, property)} == {*PARTS, "sign_ins"}
    methods = {
        f"{part}.{name}"
        for part in PARTS
        for name, _ in inspect.getmembers(getattr(app, part), inspect.ismethod)
        if not name.startswith("_")
    }
    assert methods == {*BY_SITE, *BY_TAG, *CHANGES_BY_TAG, *BY_ALERT, *WHOLE_MONITOR, *TESTED_ONE_BY_ONE}


def test_what_lies_outside_is_not_found_and_not_changed(clients):
    before = everything(clients.admin)
    for calls, outside in (
        (BY_SITE, clients.foreign),
        (BY_TAG, ["rival"]),
        (CHANGES_BY_TAG, ["rival"]),
        (BY_ALERT, 2),
    ):
        for call in calls.values():
            with pytest.raises(NotFoundError):
                call(clients.app, outside)
    for name, arguments in WHOLE_MONITOR.items():
        part, method = name.split(".")
        with pytest.raises(NotFoundError):
            getattr(getattr(clients.app, part), method)(*arguments)
    assert not clients.app.alerts.unmute().ended and not clients.app.alerts.unmute((), ["rival"]).ended
    assert everything(clients.admin) == before


def test_what_lies_outside_is_not_suggested(clients):
    clients.admin.sites.add(["www.secret.example"], {"tags": ["rival"]}, fetch=False)
    for call in (lambda app: app.sites.status("secret.example"), lambda app: app.sites.listed(["rivla"])):
        with pytest.raises(NotFoundError, match="did you mean"):
            call(clients.admin)
        with pytest.raises(NotFoundError) as raised:
            call(clients.app)
        assert "did you mean" not in str(raised.value)


def test_no_answer_has_a_trace_of_what_lies_outside(clients, tmp_path):
    app = clients.app
    nameless = ("sites.count", "reports.extent", "reports.totals", "reports.only_imported")
    for name, call in BY_TAG.items():
        assert_no_trace(clients, call(app, []))
        assert name in nameless or clients.foreign in str(call(clients.admin, [])), name
    assert (
        app.sites.count(),
        app.sites.listed().total,
        app.history.changes().total,
        app.alerts.events().total,
    ) == (1, 1, 1, 1)
    assert app.reports.totals()[0].site_count == len(app.reports.totals()[0].runs) == 1
    assert app.reports.access().total == BY_TAG["reports.overview"](app, []).counts.with_problems == 1
    assert app.sites.listed(["rival"], any_tag=True).items == ()
    assert (app.sites.tags(), app.alerts.mutes()) == (("own",), ())
    assert (app.sites.names("http"), app.reports.open_by_tag()) == ((clients.own,), {("own", "critical"): 1})
    assert app.status.database_answers()
    assert [sum(each.alerts.count_open().values()) for each in (app, clients.admin)] == [1, 2]

    empty = Version(0, app.clock(), Outcome.OK)
    assert app.history.compare(clients.foreign, empty, empty)[0].key_urls == ()
    assert app.transfer.export_list(tmp_path / "list.csv") == 1
    for names in ([], [clients.own]):
        assert app.transfer.export_history(tmp_path / f"{len(names)}.jsonl", names)["sites"] == 1
    for name in ("list.csv", "0.jsonl", "1.jsonl"):
        assert_no_trace(clients, (tmp_path / name).read_text())

    refused = set()
    for calls, inside in ((BY_ALERT, 1), (BY_SITE, clients.own)):
        for name, call in calls.items():
            try:
                answer = call(app, inside)
            except ForbiddenError as error:
                answer = error
                refused.add(name)
            assert_no_trace(clients, answer)
    # The site is shared, and these would hold for the rival too.
    assert refused == {"alerts.acknowledge", "alerts.approve", "alerts.mute", "sites.edit", "sites.pause"}


def test_a_change_keeps_a_site_in_the_scope_and_leaves_its_other_tags(clients):
    with pytest.raises(InputError, match="has to keep one"):
        clients.app.sites.edit(clients.own, {"tags": []})
    clients.app.sites.add(["new.example"], {}, fetch=False)
    clients.app.watchlists.import_list(
        listed(f"site,tags\n{clients.own},\nnew.example,"), "list", {}, sync=True, most_checked=0
    )
    assert {each.site.origin: each.site.tags for each in clients.admin.sites.listed().items} == {
        clients.own: ("own", "rival"),
        clients.foreign: ("rival",),
        "https://new.example": ("own",),
    }


def test_a_scope_without_tags_has_no_site(clients):
    nobody = replace(clients.app, scope=Scope(()))
    assert nobody.sites.count() == nobody.alerts.events().total == len(nobody.sites.check().checked) == 0


def test_a_scope_of_many_sites_is_read_another_way_with_the_same_answers(clients, monkeypatch):
    def answers():
        return [
            BY_TAG[name](app, tags)
            for name in ("reports.overview", "sites.listed")
            for app, tags in ((clients.app, []), (clients.admin, ["own"]), (clients.admin, ["own", "rival"]))
        ]

    clients.admin.sites.add(["paused.example", "gone.example"], {"tags": ["own"]}, fetch=False)
    clients.admin.sites.pause(["paused.example"])
    clients.admin.sites.remove(["gone.example"])
    few = answers()
    monkeypatch.setattr("watcher.store.sites._FEW_TAGGED", 0)
    monkeypatch.setattr("watcher.store.overview._MOST_READ", 0)
    assert answers() == few
    assert [each.counts.sites for each in few[:3]] == [2, 2, 3]
