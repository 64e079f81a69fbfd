"""A site's problems over time: those on record, and those that only its spans show.

Nothing is on record for imported history, for a failure too brief to be told, for a block while it is
approved, or for a site of which nothing is expected.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from watcher.model.history import Span
from watcher.model.kinds import FETCH_KINDS
from watcher.model.problems import Ending, Problem, ProblemKey, ProblemRecord


def problem_runs(
    recorded: Iterable[ProblemRecord], observed: Sequence[tuple[Span, Sequence[Problem]]]
) -> list[ProblemRecord]:
    """`observed` has each span, oldest first, with the problems that it shows by itself."""
    by_key: dict[ProblemKey, list[ProblemRecord]] = defaultdict(list)
    for each in sorted(recorded, key=lambda each: each.since):
        by_key[each.problem.key].append(each)
    for key, shown in _shown(observed).items():
        by_key[key] = sorted([*by_key[key], *_unrecorded(shown, by_key[key])], key=lambda each: each.since)
    return [each for runs in by_key.values() for each in _joined(runs)]


def _shown(observed: Sequence[tuple[Span, Sequence[Problem]]]) -> dict[ProblemKey, list[ProblemRecord]]:
    """A file's problem goes on through an outage, since its rules stand."""
    runs: dict[ProblemKey, list[ProblemRecord]] = defaultdict(list)
    lasting: set[ProblemKey] = set()
    for span, problems in observed:
        present = {each.key: each for each in problems}
        for key in [each for each in lasting - present.keys() if span.version or each.kind in FETCH_KINDS]:
            lasting.remove(key)
            runs[key][-1] = runs[key][-1]._replace(
                ended_at=span.first_seen, ending=Ending.MENDED, ended_by=span.version
            )
        approved = any(each.version and not each.partial for each in span.approvals)
        for key, problem in present.items():
            if key not in lasting:
                lasting.add(key)
                runs[key].append(ProblemRecord(problem, span.first_seen, span.version))
            if approved:
                runs[key][-1] = runs[key][-1]._replace(intended=True)
    return runs


def _unrecorded(shown: Sequence[ProblemRecord], recorded: Sequence[ProblemRecord]) -> Iterator[ProblemRecord]:
    """The parts of `shown` that lie outside `recorded`. One that follows an approved record is intended."""
    waiting = list(reversed(recorded))
    for run in shown:
        rest: ProblemRecord | None = run
        while rest and waiting and (run.ended_at is None or waiting[-1].since < run.ended_at):
            record = waiting[-1]
            if record.since > rest.since:
                yield rest._replace(ended_at=record.since, ending=Ending.REPLACED, ended_by=None)
            if record.ended_at is None or (run.ended_at and record.ended_at >= run.ended_at):
                rest = None
                continue
            waiting.pop()
            if record.ended_at > rest.since or record.since >= rest.since:
                rest = rest._replace(since=record.ended_at, intended=record.intended)
        if rest:
            yield rest


def _joined(runs: Sequence[ProblemRecord]) -> list[ProblemRecord]:
    """One problem that went on without a break is one run, unless a new alert told of it anew."""
    joined: list[ProblemRecord] = []
    for run in runs:
        last = joined[-1] if joined else None
        goes_on = last and last.ended_at == run.since and last.intended == run.intended
        if last and goes_on and not (last.alert_id and run.alert_id and last.ending != Ending.UNWATCHED):
            ending = (
                last.ending
                if last.ending == Ending.UNWATCHED and run.ending == Ending.REPLACED
                else run.ending
            )
            alert_id = last.alert_id or run.alert_id
            joined[-1] = last._replace(
                alert_id=alert_id, ended_at=run.ended_at, ending=ending, ended_by=run.ended_by
            )
        else:
            joined.append(run)
    return joined
