import random
from itertools import product

from tests.support.data import archived_files
from watcher.app.documents import document
from watcher.lint import linter
from watcher.lint.file import LintedFile
from watcher.lint.linter import lint
from watcher.robots.crawlers import catalogue
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import parse
from watcher.text import visible

STAR = b"User-agent: *\n"


def test_like_remarks_fold_into_one_that_keeps_every_line():
    (remark,) = lint(STAR + b"".join(b"Noindex: /%d\n" % n for n in range(300)))
    assert remark.message.endswith("Likewise lines 3, 4, 5, 6 and 295 more.")
    assert [remark.line, *document(remark)["more_lines"]] == list(range(2, 302))


def test_remarks_that_differ_are_told_apart_up_to_a_limit():
    found = lint(STAR + b"".join(b"Disallow: /%d/\nAllow: /%d/\n" % (n, n) for n in range(50)))
    assert [len(remark.more_lines) for remark in found] == [0, 0, 0, 0, 45]


def test_the_worst_comes_first():
    found = lint(b"hello\n" + STAR + b"Noindex: /a\nDisallow: /#x\n")
    assert [remark.severity for remark in found] == ["critical", "warning", "info", "info"]


def introduced(old, new):
    return linter.introduced(*(LintedFile(ParsedFile(each), catalogue()) for each in (old, new)), bool)


def test_a_mistake_that_only_moved_is_not_introduced():
    old = STAR + b"Disallow: a\nDisallow: /b\nAllow: /b\nUser-agent: Googlebot\nDisallow: /c\n"
    new = (
        b"# moved\nUser-agent: googlebot\nDisallow: /c\n\n" + STAR + b"Allow: /b\nDisallow: /b\ndisallow:a\n"
    )
    assert len(lint(new)) == 2
    assert introduced(old, new) == ()


def test_a_new_mistake_is_not_hidden_among_old_ones_of_its_kind():
    old = STAR + b"".join(b"Disallow: page%d\n" % n for n in range(20))
    (remark,) = introduced(old, old + b"Disallow: admin\n")
    assert (remark.kind, remark.line, remark.more_lines) == ("missing_slash", 22, ())


def test_a_mistake_that_grew_worse_is_introduced():
    old = STAR + b"Crawl-delay: 1\nUser-agent: BadBot\nDisallow: /a\n"
    first = introduced(old, old.replace(b"/a", b"/"))[0]
    assert (first.kind, first.severity) == ("groups_merged", "critical")


def test_idle_rules_agree_with_exhaustive_search():
    chance = random.Random(1)
    paths = ["/" + "".join(letters) for size in range(7) for letters in product("abz", repeat=size)]
    seen = 0
    for _ in range(150):
        lines = [
            f"{chance.choice(['Allow', 'Disallow'])}: {chance.choice('///*')}"
            f"{''.join(chance.choices('ab*', k=chance.randrange(3)))}{chance.choice(['', '', '$'])}"
            for _ in range(4)
        ]
        body = STAR + "\n".join(lines).encode()
        rules = parse(body).rule_set((0,))
        deciding = {rule.line for path in paths if (rule := rules.decide(path))}
        idle = {
            line
            for remark in lint(body)
            if remark.kind in ("overruled_rule", "redundant_rule")
            for line in (remark.line, *remark.more_lines)
        }
        assert idle == {2, 3, 4, 5} - deciding, body
        seen += len(idle)
    assert seen > 100


def assert_fit_to_show(remarks):
    for remark in remarks:
        text = remark.message + remark.fix
        assert remark.line >= 1
        assert visible(text) == text
        assert len(text) < 1500


def test_any_bytes_are_linted():
    chance = random.Random(2)
    pieces = b"User-agent Disallow Allow Sitemap Crawl-delay Googlebot http:// / * $ # , ( 1 . [".split()
    pieces += [
        b": ",
        b": ",
        b" ",
        b"\n",
        b"\n",
        b"\r",
        b"\t",
        b"\0",
        b"\x1b",
        b"\xff",
        b"\xc2\xa0",
        b"\xc2\x85",
    ]
    for _ in range(1000):
        assert_fit_to_show(lint(STAR + b"".join(chance.choices(pieces, k=30))))


def test_a_file_too_intricate_says_so_and_keeps_what_was_found():
    body = STAR + b"Noindex: /a\n" + b"".join(b"Disallow: /*a*b*c*%d*d\n" % n for n in range(5000))
    assert [remark.kind for remark in lint(body)] == ["noindex", "analysis_incomplete"]


def test_real_files():
    for body in archived_files("data/files.tar.xz").values():
        remarks = lint(body)
        assert_fit_to_show(remarks)
        assert len(remarks) <= 20
        assert "analysis_incomplete" not in {remark.kind for remark in remarks}
