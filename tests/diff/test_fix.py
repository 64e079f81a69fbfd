"""A fix ends the problems, and differs from the live file in nothing else."""

import random
from collections import Counter
from datetime import UTC, datetime
from itertools import groupby, pairwise

import pytest

from tests.support.data import archived_files
from watcher.diff.context import SiteContext
from watcher.judge import differences
from watcher.judge.draft import Draft
from watcher.judge.fix import Fixer
from watcher.judge.good_versions import ProblemFinder
from watcher.model.comparison import Expect
from watcher.model.fetched import Outcome
from watcher.model.history import GoodVersions, Version
from watcher.robots.access import resolve
from watcher.robots.crawlers import catalogue
from watcher.robots.lines import SIZE_LIMIT, read_lines
from watcher.robots.parser import parse
from watcher.robots.shapes import shapes

SITEMAP = "Sitemap: https://example.com/sitemap.xml\n"
RULES = "Disallow: /admin/\nDisallow: /cart/\nDisallow: /search\n"
GOOD = f"User-agent: *\n{RULES}{SITEMAP}"
AI = "User-agent: GPTBot\nUser-agent: CCBot\nDisallow: /\n"
HACKED = "".join(f"Sitemap: https://example.com/goods.php?map={n}\n" for n in range(5))


class Case:
    """The last body is live, and the others are the good versions."""

    def __init__(self, *bodies, site="https://example.com", **options):
        at = datetime(2026, 1, 1, tzinfo=UTC)
        bodies = [each.encode() if isinstance(each, str) else each for each in bodies]
        self.versions = {n: Version(n, at, Outcome.OK, body) for n, body in enumerate(bodies, 1)}
        self.live, self.context = self.versions[len(bodies)], SiteContext(site, **options)
        self.good = GoodVersions(1, max(1, len(bodies) - 1))
        self.problems = ProblemFinder(self.context, self.versions).verdict(self.live, self.good).problems

    def fixed(self, in_time=lambda: True):
        return Fixer(self.live, self.good, ProblemFinder(self.context, self.versions), in_time).fixed(
            self.problems
        )

    def fixed_within(self, drafts):
        """The time is up once so many have been judged."""
        finder, judged = ProblemFinder(self.context, self.versions), []
        of_draft = finder.of_draft
        finder.of_draft = lambda *given: judged.append(None) or of_draft(*given)
        return Fixer(self.live, self.good, finder, lambda: len(judged) < drafts).fixed(self.problems)

    def problems_of(self, body):
        served = Version(99, self.live.first_seen, Outcome.OK, body)
        return ProblemFinder(self.context, self.versions).verdict(served, self.good).problems


EXAMPLES = {
    "a block beside routine changes": (
        f"# New\nUser-agent: *\nDisallow: /\n{RULES}Disallow: /login\n{SITEMAP}",
        f"# New\nUser-agent: *\n{RULES}Disallow: /login\n{SITEMAP}",
    ),
    "a staging file": ("User-agent: *\nDisallow: /\n", GOOD),
    "a section under a block": (f"{GOOD}Disallow: /\nDisallow: /blog/\n", GOOD),
    "a rule cut short": (GOOD.replace("/cart/", "/c"), GOOD),
    "lost rules": (
        f"User-agent: *\nDisallow: /login\n{SITEMAP}",
        GOOD.replace(SITEMAP, "Disallow: /login\n" + SITEMAP),
    ),
    "a lost sitemap": (
        f"User-agent: *\n{RULES}Disallow: /tmp/\n",
        f"User-agent: *\n{RULES}Disallow: /tmp/\n{SITEMAP}",
    ),
    "a sitemap on staging": (GOOD.replace("//example", "//staging.example"), GOOD),
    "a lost agent line": (RULES + SITEMAP, GOOD),
    "a crawler beside an SEO tool": (
        f"{GOOD}User-agent: AhrefsBot\nUser-agent: Bingbot\nDisallow: /\n",
        f"{GOOD}User-agent: AhrefsBot\nDisallow: /\n",
    ),
    "a group that escapes the rules": (
        f"{GOOD}User-agent: Googlebot\nDisallow: /login\n",
        f"{GOOD}User-agent: Googlebot\nDisallow: /login\n{RULES}",
    ),
    "planted sitemaps": (
        f"{GOOD}{HACKED}Sitemap: https://example.com/news.xml\n",
        f"{GOOD}Sitemap: https://example.com/news.xml\n",
    ),
    "rules without their slashes": (GOOD.replace(": /", ": "), GOOD),
    "rules that are cancelled": (GOOD + RULES.replace("Disallow", "Allow"), GOOD),
    "a long delay": (f"{GOOD}Crawl-delay: 600\nDisallow: /tmp/\n", f"{GOOD}Disallow: /tmp/\n"),
}


@pytest.mark.parametrize(("live", "wanted"), EXAMPLES.values(), ids=EXAMPLES)
def test_examples(live, wanted):
    fixed = Case(GOOD, live).fixed()
    assert (fixed.body.decode(), fixed.left, fixed.fix.restores) == (wanted, (), None)


def test_a_file_that_has_run_into_one_line_is_replaced():
    assert Case(GOOD, GOOD.replace("\n", " ")).fixed().fix.restores == 1


def test_merged_groups_are_parted_and_the_intended_block_stays():
    good = f"User-agent: *\nDisallow:\n\n{AI}"
    assert Case(good, f"User-agent: *\n\n{AI}").fixed().body.decode() == good


def test_lines_keep_their_bytes_and_new_ones_take_the_files_line_ends():
    live = b"\xef\xbb\xbf# caf\xe9\r\nUser-agent: *\r\nDisallow: /"
    wanted = b"\xef\xbb\xbf# caf\xe9\r\n" + GOOD.replace("\n", "\r\n").encode()
    assert Case(GOOD, live).fixed().body == wanted


def test_utf16_is_saved_again_with_its_changes():
    text = f"{GOOD}Disallow: /login\n"
    fixed = Case(GOOD, text.encode("utf-16")).fixed()
    assert (fixed.body.decode(), fixed.fix.notes) == (text, ("Save the file as UTF-8.",))


@pytest.mark.parametrize(
    ("live", "options", "wanted"),
    [
        ("User-agent: *\nDisallow: /\n\n" + AI, {}, "User-agent: *\nDisallow:\n\n" + AI),
        (GOOD, {"key_urls": ("/cart/help",)}, GOOD.replace("/cart/\n", "/cart/\nAllow: /cart/help$\n")),
        (GOOD, {"key_urls": ("/cart/help/*",)}, GOOD.replace("/cart/\n", "/cart/\nAllow: /cart/help/*\n")),
        (
            "User-agent: *\nDisallow: /a\n",
            {"expect": Expect.CLOSED},
            "User-agent: *\nDisallow: /a\nDisallow: /\n",
        ),
    ],
)
def test_a_file_that_was_never_good(live, options, wanted):
    fixed = Case(live, **options).fixed()
    assert (fixed.body.decode(), fixed.left) == (wanted, ())


def test_small_steps_that_add_up_are_undone_only_as_far_as_needed():
    last = GOOD.replace("Disallow: /admin/\n", "")
    fixed = Case(GOOD, last, last.replace("/cart/", "/login")).fixed()
    assert sorted(fixed.body.decode().splitlines()) == sorted([*last.splitlines(), "Disallow: /login"])


def test_a_block_of_ai_crawlers_beside_an_accident_may_have_been_meant():
    search = "User-agent: OAI-SearchBot\nUser-agent: YouBot\nDisallow: /\n"
    note, how = Case(GOOD, f"{GOOD}Disallow: /blog/\n{search}").fixed().fix.notes
    assert how == "`watcher fix --keep-ai-blocks` leaves those lines as they are."
    assert "OAI-SearchBot and YouBot" in note and "If you meant" in note
    assert not Case(GOOD, GOOD + search).fixed().fix.notes
    assert Case(GOOD, f"{GOOD}Disallow: /blog/\n{AI}").fixed().body.decode() == GOOD + AI  # that is routine
    assert not Case(GOOD, f"{GOOD}User-agent: Googlebot\nDisallow: /\n").fixed().fix.notes


def test_a_search_that_runs_out_of_time_gives_a_sound_fix_or_none():
    case = Case(GOOD, f"{GOOD}Disallow: /login\nDisallow: /blog/\nDisallow: /tmp/\n")
    assert case.fixed(lambda: False) is None
    fixed = case.fixed_within(1)
    assert not case.problems_of(fixed.body) and "cut short" in fixed.fix.notes[0]


def applied(body, edits):
    """The lines that a person would have after following the edits."""
    removed = {each.line for each in edits if each.op == "remove"}
    lines = []
    for number, line in enumerate([None, *lines_of(body)]):
        lines += [line] * (number > 0 and number not in removed)
        lines += [each.text for each in edits if (each.op, each.line) == ("add", number)]
    return lines


def lines_of(body):
    return [
        each.decode(errors="backslashreplace") for each in body.removeprefix(b"\xef\xbb\xbf").splitlines()
    ]


def assert_only_mends(case, fixed):
    """Wherever the live file and the good one agree, in a line or a verdict, the fixed one does too."""
    good, live = case.versions[1].body, case.live.body
    assert not case.problems_of(fixed.body)
    assert applied(live, fixed.fix.edits) == lines_of(fixed.body)
    added = {each.text for each in fixed.fix.edits if each.op == "add"}
    assert added <= {*lines_of(good), "", "Disallow:"}
    fields = {each.number for each in read_lines(live) if each.field}
    assert {each.line for each in fixed.fix.edits if each.op == "remove"} <= fields
    files = [parse(body) for body in (good, live, fixed.body)]
    if files[1].truncated:
        return  # any edit moves other lines into or out of what crawlers read
    rules = {
        rule.pattern for file in files for group in file.groups for rule in group.rules if rule.reachable
    }
    paths = ["/", *(shapes(each)[-1].replace("*", "x") for each in sorted(rules)[:: 1 + len(rules) // 300])]
    names = {"Googlebot", "Bingbot", "*", *(name for file in files for name in file.named)}
    for name in names:
        readings = [resolve(file, catalogue().find(name)) for file in files]
        if len({each.via for each in readings}) > 1:
            continue  # it has changed groups, and so meets the unrelated changes of another
        for path in paths:
            was, is_, will = (each.rules.allows(path) for each in readings)
            assert was != is_ or will == is_, (name, path)
    was, is_, will = ({each.value for each in file.sitemaps} for file in files)
    assert was & is_ <= will <= was | is_


ROUTINE = [
    "Disallow: /checkout/",
    "Disallow: /*?sort=",
    "# Release 7",
    "Disallow: /old.html",
    "Crawl-delay: 2",
]
HARMFUL = [f"Disallow: {path}" for path in ("/", "/blog/", "/p", "/*.js$", "/images/", "/sitemap")]
SHUT_OUT = ["Bingbot", "DuckDuckBot", "Twitterbot", "PerplexityBot"]


@pytest.mark.parametrize("seed", range(40))
def test_harm_is_undone_and_routine_changes_stay(seed):
    rng = random.Random(seed)
    rules = [
        f"Disallow: {path}" for path in rng.sample(["/admin/", "/cart/", "/search", "/tmp/", "/login"], 4)
    ]
    routine, tools = rng.sample(ROUTINE, rng.randint(1, 3)), ["User-agent: AhrefsBot"] * rng.randint(0, 1)
    harms = rng.sample(["rules", "sitemap", "crawler", "lines"], rng.randint(1, 3))

    def file(general, listed, sitemap):
        lines = ["User-agent: *", *general, "", "User-agent: GPTBot", *listed, "Disallow: /", *sitemap]
        return rng.choice(["\n", "\r\n"]).join(lines)

    general = routine + rules * ("rules" not in harms) + rng.sample(HARMFUL, 2) * ("lines" in harms)
    listed = tools + [f"User-agent: {rng.choice(SHUT_OUT)}"] * ("crawler" in harms)
    rng.shuffle(general)
    sitemap = [SITEMAP.strip()]
    case = Case(file(rules, [], sitemap), file(general, listed, sitemap * ("sitemap" not in harms)))
    fixed = case.fixed()
    assert_only_mends(case, fixed)
    assert sorted(lines_of(fixed.body)) == sorted(file(rules + routine, tools, sitemap).splitlines())


def test_real_histories():
    """Each real change that is a problem, as it came and again with an unrelated change on top."""
    counts = Counter()
    unrelated = b"\n\n# Kept\nUser-agent: Screaming-Frog-Kept\nDisallow: /kept/\n"
    for host, named in groupby(
        archived_files("data/histories.tar.xz").items(), lambda each: each[0].split("/")[1]
    ):
        for (_, old), (name, new) in pairwise(named):
            case = Case(old, new, site=f"https://{host}")
            if not case.problems or Case(old).problems:
                continue
            huge = len(new) > SIZE_LIMIT
            fixed = case.fixed_within(4 if huge else 500)
            counts.update(problems=1)
            if fixed.fix.restores:
                assert fixed.body == old and not case.problems_of(old)
                assert {each.finding.kind for each in case.problems} & {"file_empty", "not_a_robots_file"}, (
                    name
                )
                counts.update(restored=1)
                continue
            assert_only_mends(case, fixed)
            counts.update(edited=1, lines=len(fixed.fix.edits))
            if huge:
                continue
            assert not any("cut short" in note for note in fixed.fix.notes), name
            further = Case(old, new.rstrip() + b"\nDisallow:" + unrelated, site=f"https://{host}")
            assert set(lines_of(unrelated)) <= set(lines_of(further.fixed().body)), name
    print(dict(counts))
    assert counts["edited"] > 100


OWN_GROUPS = "".join(f"User-agent: b{n}\nDisallow: /p{n}\n" for n in range(300))
STAR_GROUPS = "".join(f"User-agent: *\nDisallow: /q{n}\n" for n in range(300))


def test_no_group_is_held_against_the_others_once_the_time_is_up(monkeypatch):
    case, tried = Case(OWN_GROUPS, STAR_GROUPS), []
    monkeypatch.setattr(differences, "shapes", lambda pattern: tried.append(pattern) or shapes(pattern))
    assert case.fixed(lambda: len(tried) < 1000) is None
    assert len(tried) == 1000  # of 90,000


def test_an_agent_with_many_groups_is_brought_back_once(monkeypatch):
    case, read, text = Case(STAR_GROUPS, OWN_GROUPS), [], Draft.text
    monkeypatch.setattr(Draft, "text", lambda draft, line: read.append(line) or text(draft, line))
    assert not case.problems_of(case.fixed().body)
    assert len(read) < 3 * STAR_GROUPS.count("\n")


def test_a_file_too_long_to_search_still_gets_a_fix():
    long = GOOD + "Disallow: /tmp/\n" * 20_000
    assert Case(long, f"{long}Disallow: /blog/\n").fixed().fix.restores == 1
    assert Case(long, f"{long}Disallow: /\n").fixed().body == long.encode()
