"""The impact of a change, for a terminal."""

from collections.abc import Iterator

from watcher.cli.output import say
from watcher.impact.counting import RuleEffect
from watcher.impact.survey import Survey
from watcher.robots.rules import Rule
from watcher.text import legible, listing, plural, share, shorten

_SHOWN = 10  # rules of each direction, and gaps


def show_survey(survey: Survey) -> None:
    if survey.impact.total:
        _show_counts(survey)
    else:
        say(("No URL could be counted, so the impact is unknown.", "yellow"))
    for line in _about_sources(survey):
        say(line)
    if gaps := survey.coverage.gaps:
        say()
        say(("Not read in full:", "yellow"))
        for gap in gaps[:_SHOWN]:
            say(f"  {shorten(legible(gap.source), 200)}: {gap.reason}")
        if gaps[_SHOWN:]:
            say(f"  and {len(gaps) - _SHOWN:,} more, which --json lists")


def _show_counts(survey: Survey) -> None:
    impact, unit = survey.impact, survey.coverage.weighed_by
    urls = plural(impact.total, "URL") + " that could be read" * (not survey.complete)
    if not survey.complete:
        say(("INCOMPLETE", "yellow"), " Some URLs could not be read, so these counts may be too low.")
    if not impact.effects:
        say(f"For {survey.crawler}, this change blocks and frees none of {urls}.")
    for blocked, verb, count, weight in (
        (True, ("blocks", "red"), impact.newly_blocked, impact.blocked_weight),
        (False, ("frees", "green"), impact.newly_allowed, impact.allowed_weight),
    ):
        if not count:
            continue
        figures = f" {count:,} of {urls} ({share(count, impact.total)})"
        if unit:
            figures += f", with {weight:,.0f} of {impact.total_weight:,.0f} {unit}"
            figures += f" ({share(weight, impact.total_weight)})"
        say(f"For {survey.crawler}, this change ", verb, figures, ".")
        effects = [effect for effect in impact.effects if effect.blocked == blocked]
        for effect in effects[:_SHOWN]:
            weighed = f", {plural(round(effect.weight), unit.removesuffix('s'))}" if unit else ""
            say(f"  {plural(effect.urls, 'URL')}{weighed}: {_cause(effect)}")
            for path in effect.examples:
                say((f"      {shorten(legible(path), 200)}", "bright_black"))
        if rest := effects[_SHOWN:]:
            more = plural(sum(effect.urls for effect in rest), "URL")
            say(f"  {more} by {plural(len(rest), 'more rule')}, which --json lists")
        say()


def _cause(effect: RuleEffect) -> str:
    now = _cited(effect.rule) if effect.rule else ""
    if not effect.former:
        return now
    gone = f"old {_cited(effect.former)}, no longer applies"
    return f"{gone}; {now}, decides" if now else gone


def _cited(rule: Rule) -> str:
    return f"line {rule.line}, {shorten(rule.text.expandtabs(1), 120)}"


def _about_sources(survey: Survey) -> Iterator[str]:
    coverage = survey.coverage
    yield f"URLs from {listing([shorten(legible(source), 200) for source in coverage.sources])}."
    if survey.others:
        if survey.site_assumed:
            yield f"The site is taken to be {survey.site}; --site names another."
        yield (
            f"Not counted: {plural(survey.others, 'URL')} on {listing(list(survey.other_origins))}, "
            "which another robots.txt governs."
        )
    if bots := coverage.bots:
        yield f"The DNS check kept {plural(bots.verified, 'hit')} and rejected {bots.rejected:,}."
    if coverage.every_client:
        why = "" if survey.crawler == "*" else ", since the log names no User-Agent"
        yield f"The hits are those of every client{why}."
