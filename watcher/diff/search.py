"""Finds the URLs that one rule set allows and another blocks, or proves that there are none.

Such a URL is decided by a Disallow of the strict set, and by an Allow or by no rule in the lenient set.
At least one of the two is missing from the other set, so only those rules are followed up.
Rules that no request can match are not, and so they match none of the shapes that are tried either.
"""

from collections.abc import Iterator
from typing import NamedTuple

from watcher.robots.rules import Rule, RuleSet, permits
from watcher.robots.shapes import Budget, OutOfBudgetError, overlays, shapes

_STEPS_PER_RULE = 4_000_000  # so that one tangled pattern leaves work for the others


class _Lead(NamedTuple):
    """An edited rule whose own shape keeps its verdict, but which may decide where it meets another."""

    rule: Rule
    shape: str
    floor: int  # the priority that the other rule must exceed


class Search:
    """Two passes, so that a caller can give every search its cheap pass before any gets its dear one."""

    def __init__(self, lenient: RuleSet, strict: RuleSet) -> None:
        self._lenient, self._strict = lenient, strict
        self.edited = [rule for rule in strict.absent_from(lenient) if not rule.allow]
        self.edited += [rule for rule in lenient.allow_rules if rule[:2] not in strict.rules]
        # A shape for each pair of deciding rules that was found: the lenient set's, and the strict set's.
        self.proofs: dict[tuple[Rule | None, Rule], str] = {}
        self._leads: list[_Lead] = []
        self.complete = True

    def try_shapes(self, budget: Budget) -> None:
        try:
            for rule in self.edited:
                if rule.reachable:
                    self._try_rule(rule, budget)
        except OutOfBudgetError:
            self.complete = False

    def _try_rule(self, rule: Rule, budget: Budget) -> None:
        leads = []
        for shape in shapes(rule.pattern):
            before, after = budget.decide(self._lenient, shape), budget.decide(self._strict, shape)
            if after and not after.allow and permits(before):
                self.proofs.setdefault((before, after), shape)
                return
            own, other = (before, after) if rule.allow else (after, before)
            # A rule that is overruled on its own shape is overruled on every path of that shape.
            if permits(own) == rule.allow:
                leads.append(_Lead(rule, shape, other.priority if other else 0))
        self._leads += leads

    def try_overlays(self, budget: Budget) -> None:
        for lead in self._leads:
            granted = max(0, min(budget.left, _STEPS_PER_RULE))
            share = Budget(granted)
            try:
                self._follow(lead, share)
            except OutOfBudgetError:
                self.complete = False
            budget.left -= granted - share.left
        self._leads.clear()

    def _follow(self, lead: _Lead, budget: Budget) -> None:
        for partner in self._partners(lead, budget):
            for other in shapes(partner.pattern):
                for shape in overlays(lead.shape, other, budget):
                    after = budget.decide(self._strict, shape)
                    if after and not after.allow and permits(before := budget.decide(self._lenient, shape)):
                        self.proofs.setdefault((before, after), shape)
                        return

    def _partners(self, lead: _Lead, budget: Budget) -> Iterator[Rule]:
        """The opposite rules that could decide, in the other set, a path that the lead decides in its own."""
        rule = lead.rule
        own, other = (self._lenient, self._strict) if rule.allow else (self._strict, self._lenient)
        for partner in other.near(lead.shape.partition("*")[0]):
            budget.spend(4)
            if partner.allow == rule.allow or partner.priority <= lead.floor or not partner.reachable:
                continue
            if partner[:2] in own.rules:
                if partner.priority < rule.priority:
                    yield partner
            elif partner.allow:  # two edited rules are tried once, from the side of the Disallow
                yield partner
