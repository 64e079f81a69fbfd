"""Random timelines, in which every view of a site must agree with a plain model after each step.

WATCHER_TEST_SEEDS=300 tries more of them.
"""

import os
import random
import re
from collections import Counter
from datetime import timedelta

import pytest

from tests.summary.whole import assert_as_from_the_whole_history
from tests.web.support import path_of
from watcher.app.application import App
from watcher.model.checks import PassRequest
from watcher.settings.load import load

SEEDS, STEPS = range(int(os.environ.get("WATCHER_TEST_SEEDS", 3))), 20

# A file is a set of features. A problem is a pair: what is wrong, and for whom.
RULES = {"shut": "/", "/news/": "/news/", "/products/": "/products/", "/login": "/login"}
AI = ("OAI-SearchBot", "YouBot")
SEARCH = ("Googlebot", "Googlebot-Image", "Bingbot")  # the second obeys the group of the first
FEATURES = (*RULES, "Googlebot", *AI, "no sitemap", "html")
WHOLE_BLOCKS = {("/", "Googlebot"), ("/", "Bingbot")}
HTML, NO_SITEMAP = ("not_a_robots_file", ""), ("sitemap_removed", "")
OUTAGES = {503: ("unreachable", ""), 403: ("access_refused", "")}

ONCE_WRONG = {
    "one alert of two is approved": [
        ("serve", {"OAI-SearchBot"}),
        ("serve", {"OAI-SearchBot", "Googlebot"}),
        ("approve", 0, None),
    ],
    "an approval ends in an outage": [
        ("serve", {"shut"}),
        ("approve", None, None),
        ("fail", 403),
        ("wait", 8),
    ],
    "an option is edited in an outage": [("serve", {"/news/"}), ("fail", 503), ("expect", "any")],
    "an approved rule returns with an accident": [
        ("serve", {"/news/"}),
        ("approve", None, None),
        ("serve", set()),
        ("serve", {"/news/", "OAI-SearchBot"}),
    ],
}


def body(file, origin):
    if "html" in file:
        return b"<!doctype html><html><body>Welcome</body></html>"
    paths = ["/admin/", "/cart/", "/checkout/", "/search", *(RULES[each] for each in RULES if each in file)]
    lines = ["User-agent: *", *(f"Disallow: {path}" for path in paths)]
    lines += [f"\nUser-agent: {name}\nDisallow: /" for name in ("Googlebot", *AI) if name in file]
    lines += [] if "no sitemap" in file else [f"\nSitemap: {origin}/sitemap.xml"]
    return "\n".join(lines).encode() + b"\n"


def harms(file):
    """Against the file without features. A fault of the whole file hides the rest."""
    if file & {"html", "shut"}:
        return {HTML} if "html" in file else set(WHOLE_BLOCKS)
    out = file & set(AI) | ({"Googlebot", "Googlebot-Image"} if "Googlebot" in file else set())
    found = {(path, name) for path in file & {"/news/", "/products/"} for name in set(SEARCH) - out}
    return found | {("/", name) for name in out} | ({NO_SITEMAP} if "no sitemap" in file else set())


def severity(problems):
    return "critical" if problems & {*WHOLE_BLOCKS, OUTAGES[503]} else "warning" if problems else "none"


class Model:
    def __init__(self):
        self.file, self.status, self.expect = frozenset(), 200, "open"
        self.now = self.muted_until = self.time_open = timedelta()
        self.meant = set()  # the harms of the good version
        self.approved = {}  # each problem with the end of its approval, if there is one
        self.failures, self.outage = [], set()
        self.switches, self.outages, self.last_judged = Counter(), 0, self.file

    @property
    def found(self):
        found = harms(self.file)
        if self.file & {"html", "shut"}:
            return found
        return found - self.meant

    @property
    def open(self):
        return self.outage | (self.found - self.approved.keys() if self.expect == "open" else set())

    def switch_to(self, file):
        return frozenset(each & {"html"} or each & {"shut"} or each for each in (self.file, file))

    def allows(self, action, value=None, days=None):
        """Keeps clear of switching, of unsteady sites, and of what the manual leaves unsaid."""
        match action:
            case "serve":
                return value == self.file or self.switches[self.switch_to(value)] < 2
            case "fail":
                return self.status != 200 or self.outages < 2
            case "expect":
                return value != self.expect and self.file == self.last_judged
            case "approve":
                return self.expect == "open" and bool(days or "html" not in self.file)
        return True

    def wait(self, time):
        self.now += time
        if self.status == 200 and not harms(self.file) & WHOLE_BLOCKS:
            self.time_open += time

    def check(self):
        self.failures = [] if self.status == 200 else [*self.failures, self.status]
        if not self.failures:
            self.outage = set()
        elif len(self.failures) >= 2 and (not self.outage or self.failures[-2] == self.status):
            self.outage = {OUTAGES[self.status]}
        self.settle()

    def approve(self, problems, days):
        """Takes what is open, or else renews what has an end. Only `days` can bring an end closer."""
        for each in problems - self.approved.keys() or {each for each in problems if self.approved[each]}:
            lasts = days or (7 if each in WHOLE_BLOCKS else None)
            until = lasts and self.now + timedelta(days=lasts)
            self.approved[each] = max(until, self.approved.get(each, until)) if until and not days else until
        self.settle(approving=True)

    def settle(self, *, approving=False):
        """An approval ends in its time or with its problem. A file approved for good is the good one."""
        if self.expect == "any":
            return
        self.last_judged, hidden = self.file, self.file & {"html", "shut"}
        self.approved = {
            each: until
            for each, until in self.approved.items()
            if (until is None or until > self.now)
            and (each in self.found or (hidden and each not in {*WHOLE_BLOCKS, HTML}))
        }
        if self.found == self.approved.keys() and not any(self.approved.values()):
            if self.approved or approving:
                self.meant, self.approved = harms(self.file), {}
            self.meant -= {NO_SITEMAP} - harms(self.file)


def random_step(dice, model):
    toggled = model.file ^ set(dice.sample(FEATURES, dice.choice([1, 1, 2])))
    weighted = {
        ("serve", toggled): 8,
        ("serve", model.file - {"html", "shut"}): 4,
        ("serve", dice.choice([frozenset(), model.last_judged])): 2,
        ("fail", dice.choice(list(OUTAGES))): 2 if model.status == 200 else 14,
        ("approve", None, dice.choice([None, None, 2, 10])): 3 if model.open else 1,
        ("approve", dice.randrange(6), dice.choice([None, None, 2])): 4 if model.open else 0,
        ("acknowledge", dice.randrange(6)): 1,
        ("mute", 2) if model.muted_until <= model.now else ("unmute",): 2,
        ("expect", "any"): 1,
        ("expect", "open"): 8,
        ("wait", dice.choice([1, 3, 8])): 4,
    }
    allowed = {step: weight for step, weight in weighted.items() if model.allows(*step)}
    return dice.choices(list(allowed), list(allowed.values()))[0]


def in_model(keys):
    """watcher's names for problems, as the model's. A blocked home page only repeats the whole block."""
    words = {"site_blocked": "/"}
    return {
        (path.rstrip("/") + "/", name) if kind == "paths_blocked" else (words.get(kind, kind), name)
        for kind, name, path in keys
        if name in ("", *SEARCH, *AI) and kind != "key_url_blocked"
    }


def named(findings):
    return in_model(
        (each["kind"], name, path)
        for each in findings
        for name in each["crawlers"] or [""]
        for path in each["examples"] or [""]
        if not each["routine"]
    )


class Timeline:
    """Takes each step in watcher and in the model."""

    def __init__(self, world, client, app, site, first):
        self.world, self.client, self.app, self.site, self.first = world, client, app, site, first
        self.model, self.name, self.problems, self.gated = Model(), site.origin, {}, set()
        self.ended = set()
        for each in (site, first):
            each.serve(body(frozenset(), self.name))
        world.add(site, "--every", "30d")  # so that no wait counts as unobserved

    def follow(self, steps):
        taken = []
        try:
            for step in steps:
                taken.append(step)
                self.take(*step)
        except Exception as error:
            error.add_note("\n    ".join(["The timeline:", *map(str, taken)]))
            raise

    def take(self, action, *values):
        sent = len(self.world.hook.events)
        self.pass_time(timedelta(minutes=15))
        getattr(self, action)(*values)
        self.compare_views()
        self.compare_gate()
        if self.model.muted_until > self.model.now:
            assert self.world.hook.events[sent:] == []
        else:
            assert self.problems.keys() <= {each["data"]["id"] for each in self.world.hook.events}

    def pass_time(self, time):
        self.world.clock.advance(seconds=time.total_seconds())
        self.model.wait(time)

    def check(self):
        self.app.check(PassRequest())
        self.model.check()

    def serve(self, features):
        file = frozenset(features)
        self.site.serve(body(file, self.name))
        self.model.switches[self.model.switch_to(file)] += file != self.model.file
        self.model.file, self.model.status = file, 200
        self.check()

    def fail(self, status):
        self.site.serve(status=status)
        self.model.outages += self.model.status == 200
        self.model.status = status
        self.check()

    def wait(self, days):
        self.pass_time(timedelta(days=days))
        self.check()

    def approve(self, nth, days):
        """The nth open alert about the file, or without one, the whole site."""
        ids = [id_ for id_, held in self.problems.items() if not held & self.model.outage]
        alert = ids[nth % len(ids)] if ids and nth is not None else None
        terms = {"duration": days and f"{days}d", "note": f"Meant after {self.model.now}"}
        self.app.alerts.approve([(self.name, "latest")], alert_id=alert, **terms)
        self.model.approve(self.problems[alert] if alert else self.model.found, days)

    def acknowledge(self, nth):
        if ids := list(self.problems):
            self.app.alerts.acknowledge([ids[nth % len(ids)]], f"Seen after {self.model.now}")

    def mute(self, days):
        self.app.alerts.mute([self.name], [], f"{days}d")
        self.model.muted_until = self.model.now + timedelta(days=days)

    def unmute(self):
        self.app.alerts.unmute([self.name])
        self.model.muted_until = self.model.now

    def expect(self, value):
        self.app.sites.edit(self.name, {"expect": value})
        self.model.expect = value
        self.model.check()

    def compare_views(self):
        model, conditions = self.model, self.app.sites.status(self.name).conditions
        self.problems = {each.id: in_model(one.key for one in each.problems) for each in conditions}
        assert sorted(each for held in self.problems.values() for each in held) == sorted(model.open)
        expected = {id_: severity(held) for id_, held in self.problems.items()}

        (summary,) = self.app.summaries.of(since="365d").sites
        for each in summary.still_wrong:  # a finding names all whom a rule blocks, approved or not
            said = named(one.to_dict() for one in each.findings)
            assert self.problems[each.alert_id] <= said <= model.found | model.outage
        assert {each.alert_id: each.severity.value for each in summary.still_wrong} == expected
        assert summary.open_seconds == model.time_open.total_seconds()
        if model.expect == "open":  # otherwise a block is an incident, though no problem
            states = {each.state.value for each in summary.unintended if not each.end}
            assert ("blocked" in states) == bool(model.open & WHOLE_BLOCKS)
            assert ("outage" in states) == bool(model.failures)
            assert bool(states - {"outage"}) == bool(model.open - model.outage)

        news = self.client.get("/api/v1/alerts?open=true").json()["items"]
        assert {each["id"]: each["severity"] for each in news} == expected
        events = self.client.get("/api/v1/alerts?limit=500").json()["items"]
        for each in (one for event in events for one in (event, *event["findings"])):
            assert each["routine"] == (each["severity"] == "info"), each
        for id_ in {each["id"] for each in events if not each["routine"]} - self.ended:
            course = self.app.alerts.detail(id_).course
            assert course.open == (id_ in expected) == (course.ending is None), course
            self.ended |= set() if course.open else {id_}

        page = self.client.get(path_of(self.site)).text
        broken = "".join(re.findall(r'(?s)<h2 id="broken">.*?</section>', page))
        rows = re.findall(r'(?s)class="badge (\w+)".*?href="/alerts/(\d+)"', broken)
        assert {int(id_): look for look, id_ in rows} == expected
        badge = re.search(r'class="facts">\s*<span class="badge (\w+)', page)[1]
        assert (badge if badge in ("critical", "warning") else "none") == severity(model.open)

    def compare_gate(self):
        """It knows no approvals, and compares with the first file. It refuses HTML outright."""
        file = self.model.file
        if file not in self.gated:
            self.gated.add(file)
            arguments = ("gate", "-", "--live", self.first.origin, "--json")
            result = self.world.cli(*arguments, stdin=body(file, self.name))
            assert result.status == bool(harms(file))
            assert (result.json["severity"] == "critical") == bool(harms(file) & {*WHOLE_BLOCKS, HTML})
            if not file & {"html", "shut"}:
                said = named(result.json["files"][0]["findings"])  # one finding has all new rules
                assert {each for each in said if each[0] != "/login/"} == harms(file)


@pytest.fixture
def timeline(world, client, database, clock, make_site):
    settings = load(world.settings_path)
    return Timeline(
        world, client, App(database, lambda: settings, clock, trusted=True), make_site(), make_site()
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_alerts_page_summary_and_gate_agree_with_a_plain_model(timeline, seed):
    dice = random.Random(seed)
    timeline.follow(random_step(dice, timeline.model) for _ in range(STEPS))
    assert_as_from_the_whole_history(timeline.app, timeline.name)


@pytest.mark.parametrize("steps", ONCE_WRONG.values(), ids=ONCE_WRONG)
def test_they_agree_where_they_once_did_not(timeline, steps):
    timeline.follow(steps)
