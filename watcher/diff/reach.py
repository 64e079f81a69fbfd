"""Says how far a new Disallow rule reaches, which is often further than its author thought."""

import re

from watcher.diff.cohorts import Cohort, Flip
from watcher.diff.wording import quoted_url
from watcher.robots.rules import permits
from watcher.text import path_text

_MOST_RULES = 2000  # looking for exceptions takes a pass over them, for each finding
_LONGEST_REPEATED = 20  # a longer path is not worth spelling out twice
_ONE_TEXT = re.compile(r"/?(?P<anywhere>\*)?(?P<text>[^*$]+)(?:\**|(?P<end>\$))")
# For an example that shows what a short rule takes by accident.
_USUAL_PAGES = (
    "/about /articles/ /blog/ /contact /category/ /collections/ /docs/ /delivery /events/ /faq /gallery/ "
    "/help/ /home /images/ /jobs/ /locations/ /media/ /news/ /offers/ /products/ /pricing /pages/ /reviews/ "
    "/services/ /shop/ /team /tickets/ /updates/ /videos/ /work/"
)


def reach(cohort: Cohort, flip: Flip) -> str | None:
    """Such as "everything under /shop/". None where only an example would be both short and true."""
    rule = flip.new
    if not (rule and cohort.indexed and cohort.new.rule_count <= _MOST_RULES):
        return None
    parts = _ONE_TEXT.fullmatch(rule.pattern)
    if not parts or rule[:2] in cohort.old.rules.rules:
        return None
    text = parts["text"] if parts["anywhere"] else f"/{parts['text']}"
    shown = quoted_url(text, 60)
    start = "" if parts["anywhere"] else text
    # An Allow that is at least as long wins wherever both match.
    rivals = (each for each in cohort.new.rules.allow_rules if each.priority > rule.priority)
    heads = (each.pattern.partition("*") for each in rivals)
    excepted = any(head.startswith(start) or (star and start.startswith(head)) for head, star, _ in heads)
    if parts["anywhere"]:
        verb = "end with" if parts["end"] else "contain"
        return f'addresses that {verb} "{shown}"'
    if parts["end"]:
        return None if text == "/" else f"the page {shown}"
    if text.endswith("/"):
        return f"{'pages' if excepted else 'everything'} under {shown}"
    longer = next((path for path in _longer(text) if _is_lost(cohort, path)), None)
    such_as = f" (such as {quoted_url(longer, 60)})" if longer else ""
    return f"{'addresses that begin' if excepted else 'everything that begins'} with {shown}{such_as}"


def _longer(start: str) -> list[str]:
    usual = [path for path in _USUAL_PAGES.split() if path.startswith(start) and path.rstrip("/") != start]
    text = path_text(start)
    if len(text) > _LONGEST_REPEATED:
        return usual
    return [*usual, start + ("-example" if text[-1].isalnum() or not text[-1].isascii() else "example")]


def _is_lost(cohort: Cohort, path: str) -> bool:
    return cohort.old.rules.allows(path) and not permits(cohort.new.rules.decide(path))
