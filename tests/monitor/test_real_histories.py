"""Real histories, as the monitor would have judged them for an owner who approves each alert."""

from collections import Counter
from dataclasses import replace
from itertools import groupby

from tests.support.data import archived_files
from watcher.alerts.reconcile import reconcile
from watcher.diff.context import SiteContext
from watcher.judge.analysis import analyse
from watcher.judge.judge import Served, SiteState, judge
from watcher.judge.live import AnalysisInput
from watcher.model.comparison import Severity
from watcher.model.fetched import Outcome
from watcher.model.history import Approval, Version


def test_judging_against_the_first_good_version_adds_few_alerts(clock):
    counts, now = Counter(), clock()
    files = archived_files("data/histories.tar.xz").items()
    for host, named in groupby(files, lambda each: each[0].split("/")[1]):
        context, versions, good = SiteContext(f"https://{host}"), {}, None
        for number, (name, body) in enumerate(named, 1):
            new = versions[number] = Version(number, now.replace(year=2000 + number), Outcome.OK, body)
            given = AnalysisInput(context, versions.get(number - 1), new, now, good, versions)
            analysis = analyse(given)
            if good:
                steps = reconcile([], judge(SiteState(version=number - 1), Served(analysis, number), now))
                told = any(each.severity >= Severity.WARNING for each in steps)
                counts.update(changes=1, interrupt=told)
                if told and not any(each.needs_person for each in analysis.findings):
                    counts.update(added_up=1)
                    print(name, good, steps[0].findings[0].message)
            if analysis.verdict.problems:
                analysis = analyse(
                    replace(given, stored=new, fetched=None, approved=Approval(now, None, number))
                )
                assert not analysis.verdict.problems, name
            good = analysis.verdict.good
    print(dict(counts))
    assert counts["changes"] == 920
    assert counts["interrupt"] < 0.3 * counts["changes"]
    assert counts["added_up"] < 0.02 * counts["changes"]
