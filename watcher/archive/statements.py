"""What a file states, line by line, in a form that outlasts changes of spelling, order and comments."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from watcher.robots.access import obeyed_name
from watcher.robots.body import BodyKind, body_kind
from watcher.robots.crawlers import Crawler
from watcher.robots.lines import EXTENSION_FIELDS, FILE_WIDE_FIELDS
from watcher.robots.parser import STAR, Agent, field_runs, parse

StatementKey = tuple[str, str]  # a field, and its value as crawlers read it
AgentSet = frozenset[str]  # the agents, in lower case, for which something is stated

MAX_AGENTS_LISTED = 250  # each of a group's lines repeats them, and there may be thousands of both
NO_GROUP = "#"  # stands in a scope for the file as a whole; no agent can be called so


class Under(NamedTuple):
    """The agents that a line stands under."""

    agents: tuple[str, ...] = ()  # as spelled
    scope: AgentSet = frozenset({NO_GROUP})


class Statement(NamedTuple):
    line: int
    text: str  # as written, without its comment
    field: str
    value: str  # as written
    key: StatementKey
    under: Under

    @property
    def scope(self) -> AgentSet:
        """An agent is the same whichever agents share its group."""
        return _NOBODY.scope if self.field == "user-agent" else self.under.scope


_NOBODY = Under()


def statements(body: bytes) -> Iterator[Statement]:
    """Every agent, rule, sitemap and field, in no particular order."""
    robots = parse(body)
    for group in robots.groups:
        under = _under(group.agents)
        for agent in group.agents:
            key = ("user-agent", agent.spelling.lower())
            yield Statement(agent.line, agent.text, "user-agent", agent.value, key, under)
    for under, rules in [(_NOBODY, robots.orphans), *((_under(g.agents), g.rules) for g in robots.groups)]:
        for rule in rules:
            yield Statement(rule.line, rule.text, rule.field, rule.value, (rule.field, rule.pattern), under)
    fields = [(_NOBODY, each) for each in robots.sitemaps]
    for agents, run in field_runs(robots):
        under = _under(agents)
        fields += ((_NOBODY if each.field in FILE_WIDE_FIELDS else under, each) for each in run)
    if body_kind(body) == BodyKind.TEXT:  # in a web page, every line with a colon would pass for a field
        fields += ((_NOBODY, each) for each in robots.fields if each.field not in EXTENSION_FIELDS)
    for under, each in fields:
        yield Statement(each.line, each.text, each.field, each.value, (each.field, each.value), under)


def scopes(found: Iterable[Statement]) -> dict[StatementKey, AgentSet]:
    """For whom each thing is stated, over all the groups that state it."""
    parts: dict[StatementKey, set[AgentSet]] = {}
    for statement in found:
        parts.setdefault(statement.key, set()).add(statement.scope)

    @cache  # thousands of rules may stand under the same thousands of agents
    def united(several: frozenset[AgentSet]) -> AgentSet:
        return frozenset().union(*several)

    return {key: each.pop() if len(each) == 1 else united(frozenset(each)) for key, each in parts.items()}


def obeyed_agents(body: bytes, crawlers: Iterable[Crawler], *, by_name: bool) -> AgentSet:
    """The agents by which these crawlers obey a group of the file. `by_name` leaves out `*`."""
    robots = parse(body)
    names = {obeyed_name(robots.named, crawler) for crawler in crawlers} - ({STAR} if by_name else set())
    agents = (agent for group in robots.groups for agent in group.agents)
    return frozenset(agent.spelling.lower() for agent in agents if names & {agent.token, agent.name})


def only_for(found: Iterable[Statement], agents: AgentSet) -> Iterator[Statement]:
    """Those that name one of the agents or stand under one, as if no other agent shared their group."""
    narrowed: dict[int, Under] = {}  # by identity: a group may have thousands of agents, and of lines
    for each in found:
        if id(each.under) not in narrowed:
            kept = tuple(name for name in each.under.agents if name.lower() in agents)
            narrowed[id(each.under)] = Under(kept, each.under.scope & agents)
        under = narrowed[id(each.under)]
        if each.key[1] in agents if each.field == "user-agent" else under.agents:
            yield each._replace(under=under)


def agents_dict(agents: Sequence[str]) -> dict[str, Any]:
    return {"agents": list(agents[:MAX_AGENTS_LISTED]), "agent_count": len(agents)}


def _under(agents: Sequence[Agent]) -> Under:
    spelled = {agent.spelling.lower(): agent.spelling for agent in agents}
    return Under(tuple(spelled.values()), frozenset(spelled)) if spelled else _NOBODY
