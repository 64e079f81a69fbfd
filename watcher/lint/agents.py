"""User-agent lines that do not reach the crawler they were meant for."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from watcher.lint.file import LintedFile, names
from watcher.lint.remark import Remark, quoted
from watcher.model.comparison import Severity
from watcher.robots.crawlers import Catalogue
from watcher.robots.parser import STAR, Agent, agent_name


class _LookAlike(NamedTuple):
    meant: str
    why: str = "is not a name that the crawler answers to"
    severity: Severity = Severity.WARNING


_RETIRED = "is a retired name"
_LOOK_ALIKES = {
    "ia_archiver": _LookAlike(
        "archive.org_bot", "was Alexa's crawler, not the Internet Archive's", Severity.INFO
    ),
    "anthropic-ai": _LookAlike("ClaudeBot", _RETIRED, Severity.INFO),
    "claude-web": _LookAlike("ClaudeBot", _RETIRED, Severity.INFO),
    "googlebot-mobile": _LookAlike("Googlebot", _RETIRED, Severity.INFO),
    "google": _LookAlike("Googlebot"),
    "googlebot-images": _LookAlike("Googlebot-Image"),
    "googlebot-extended": _LookAlike("Google-Extended"),
    "adsbot": _LookAlike("AdsBot-Google", "is not Google's crawler", Severity.INFO),
    "bing": _LookAlike("Bingbot"),
    "yahoo": _LookAlike("Slurp"),
    "baidu": _LookAlike("Baiduspider"),
    "duckduckgo": _LookAlike("DuckDuckBot"),
    "openai": _LookAlike("GPTBot"),
    "chatgpt": _LookAlike("GPTBot"),
    "anthropic": _LookAlike("ClaudeBot"),
    "claude": _LookAlike("ClaudeBot"),
    "perplexity": _LookAlike("PerplexityBot"),
    "commoncrawl": _LookAlike("CCBot"),
    "ahrefs": _LookAlike("AhrefsBot"),
    "semrush": _LookAlike("SemrushBot"),
    "all": _LookAlike(STAR, "is read as the name of one crawler"),
}
_ASIDE = re.compile(r"\([^()]*\)?")
_PUNCTUATION = re.compile(r"[^a-z0-9]")


def check(file: LintedFile) -> Iterator[Remark]:
    for group in file.robots.groups:
        for agent in group.agents:
            if remark := _several(agent, file) or _misnamed(agent, file):
                yield remark


@lru_cache(maxsize=4)
def _answered_names(crawlers: Catalogue) -> frozenset[str]:
    """The names of known crawlers, and those of their families, such as Yandex."""
    return frozenset(name for crawler in crawlers.with_star for name in crawler.chain)


@lru_cache(maxsize=4)
def _misspellings(crawlers: Catalogue) -> dict[str, str]:
    known = {_letters(each.name): each.name for each in crawlers}
    # A slip is looked for only in long names: short ones are a letter away from other real crawlers.
    return {
        slip: name for letters, name in known.items() if len(letters) > 8 for slip in slips(letters)
    } | known


def _letters(name: str) -> str:
    return _PUNCTUATION.sub("", name.lower())


def slips(word: str) -> Iterator[str]:
    """With one letter dropped, doubled, or swapped with the next."""
    for i in range(len(word)):
        yield word[:i] + word[i + 1 :]
        yield word[: i + 1] + word[i:]
        yield word[:i] + word[i + 1 : i + 2] + word[i] + word[i + 2 :]


def _remark(kind: str, agent: Agent, message: str, fix: str, severity: Severity, topic: str = "") -> Remark:
    return Remark(kind, severity, agent.line, message, fix, agent.value.lower(), topic)


def _several(agent: Agent, file: LintedFile) -> Remark | None:
    value = _ASIDE.sub("", agent.value[:1000])
    words = [word.partition("/")[0] for word in re.split(r"[\s,;|]+", value) if word]
    if len(words) < 2 or ":" in value or agent.name == "mozilla" or not (agent.name or words[0] == STAR):
        return None
    listed = "," in value or "|" in value
    if not listed and not (file.crawlers.get(words[0]) and any(map(file.crawlers.get, words[1:]))):
        return None
    message = f"{quoted(agent.text)} names only {names(words[:1])}; the group misses {names(words[1:])}."
    if not agent.name:  # `*` counts only before a space
        message = f"{quoted(agent.text)} names no crawler at all; the group misses {names(words)}."
    fix = "Give each crawler a User-agent line of its own, one under the other."
    return _remark("several_agents", agent, message, fix, Severity.WARNING)


def _misnamed(agent: Agent, file: LintedFile) -> Remark | None:
    crawler = file.crawlers.get(agent.name)
    if agent.name in _answered_names(file.crawlers) and not (crawler and crawler.retired):
        return None
    if alike := _look_alike(agent, file):
        if agent_name(alike.meant) in file.robots.named:
            return None  # the real name is there too, so this one does no harm
        message = f"{quoted(agent.value)} {alike.why}, so this group misses {names([alike.meant])}."
        fix = f"If you meant that, write {quoted(f'User-agent: {alike.meant}')}."
        return _remark("look_alike_agent", agent, message, fix, alike.severity, alike.meant)
    if not agent.name:
        message = f"{quoted(agent.text)} names no crawler: a name is letters, digits, - and _, or a lone *."
        fix = 'Write the crawler\'s name, or "User-agent: *" for all.'
        severity = Severity.WARNING if agent.value[:1] in ("", "*", '"', "'") else Severity.INFO
        return _remark("unreadable_agent", agent, message, fix, severity)
    return None


def _look_alike(agent: Agent, file: LintedFile) -> _LookAlike | None:
    value = agent.value[:300]
    if agent.spelling.lower() in _LOOK_ALIKES:
        return _LOOK_ALIKES[agent.spelling.lower()]
    if meant := _misspellings(file.crawlers).get(_letters(agent.spelling[:100])):
        return _LookAlike(meant)
    if (agent.name == "mozilla" or not agent.name) and ":" not in value.partition("(")[0]:
        crawler = file.crawlers.find(value)
        if crawler.known and crawler.name != STAR:
            return _LookAlike(crawler.name, "is not the bare name that the crawler looks for")
    return None
