"""Says how far a Disallow rule reaches, which is often further than its author thought."""

import re
from collections.abc import Iterable

from watcher.diff.wording import quoted_url
from watcher.robots.access import Reading
from watcher.robots.rules import Rule

_MOST_RULES = 2000  # looking for exceptions takes a pass over them, for each finding
_ONE_TEXT = re.compile(r"/?(?P<anywhere>\*)?(?P<text>[^*$]+)(?:\**|(?P<end>\$))")
# Where no page is known, for an example that shows what a short rule takes by accident.
_USUAL_PAGES = str.split(
    "/about /articles/ /blog/ /contact /category/ /collections/ /docs/ /delivery /events/ /faq /gallery/ "
    "/help/ /home /images/ /jobs/ /locations/ /media/ /news/ /offers/ /products/ /pricing /pages/ /reviews/ "
    "/services/ /shop/ /team /tickets/ /updates/ /videos/ /work/"
)


def usual_pages(rule: Rule) -> list[str]:
    start = rule.pattern.rstrip("*")
    return [path for path in _USUAL_PAGES if path.startswith(start)]


def reach(reading: Reading, rule: Rule, lost: Iterable[str]) -> str | None:
    """Such as "everything under /shop/". None where only an example would be both short and true."""
    if reading.rule_count > _MOST_RULES or not (parts := _ONE_TEXT.fullmatch(rule.pattern)):
        return None
    text = parts["text"] if parts["anywhere"] else f"/{parts['text']}"
    shown = quoted_url(text, 60)
    if parts["anywhere"]:
        verb = "end with" if parts["end"] else "contain"
        return f'addresses that {verb} "{shown}"'
    if parts["end"]:
        return None if text == "/" else f"the page {shown}"
    # An Allow that is at least as long wins wherever both match.
    rivals = (each for each in reading.rules.allow_rules if each.priority > rule.priority)
    heads = (each.pattern.partition("*") for each in rivals)
    excepted = any(head.startswith(text) or (star and text.startswith(head)) for head, star, _ in heads)
    if text.endswith("/"):
        return f"{'pages' if excepted else 'everything'} under {shown}"
    longer = next((path for path in lost if path.rstrip("/") != text), None)
    such_as = f" (such as {quoted_url(longer, 60)})" if longer else ""
    return f"{'addresses that begin' if excepted else 'everything that begins'} with {shown}{such_as}"
