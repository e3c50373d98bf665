"""A kernel P system: linked compartments whose objects are rewritten, step by step, by guarded rules.

An object is a symbol that may carry a value, such as arrays of particles.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

Objects = defaultdict[str, list[Any]]  # a multiset: for each symbol, the values of its copies


class Product(NamedTuple):
    symbol: str
    value: Any = None
    target: str | None = None  # the label of a linked compartment; without one, it stays here


@dataclass(eq=False)
class Compartment:
    label: str
    objects: Objects = field(default_factory=lambda: defaultdict(list))
    links: list[Compartment] = field(default_factory=list)

    def count(self, symbol: str) -> int:
        return len(self.objects[symbol])


@dataclass(frozen=True)
class Rule:
    """It takes objects and, from their values, gives products. A division gives a list of them for each daughter."""

    takes: tuple[str, ...]
    gives: Callable[..., Iterable[Any]] = lambda *_: ()
    guard: Callable[[Compartment], bool] = lambda _: True
    divide: tuple[str, ...] = ()  # the daughters' labels
    dissolve: bool = False
    link: str | None = None
    unlink: str | None = None

    @property
    def is_structural(self) -> bool:
        return bool(self.divide or self.dissolve or self.link or self.unlink)


# A strategy yields the rules to fire. Each has taken its objects before the strategy goes on.
Applies = Callable[[Rule], bool]
Strategy = Callable[[Sequence[Rule], Applies, Random], Iterator[Rule]]
Blocks = Sequence[tuple[Strategy, Sequence[Rule]]]


def sequence(rules: Sequence[Rule], applies: Applies, random: Random) -> Iterator[Rule]:
    """Each rule once, in order, up to the first that does not apply."""
    for rule in rules:
        if not applies(rule):
            return
        yield rule


def choice(rules: Sequence[Rule], applies: Applies, random: Random) -> Iterator[Rule]:
    """One of the rules that apply."""
    if ready := [rule for rule in rules if applies(rule)]:
        yield random.choice(ready)


def maximal(rules: Sequence[Rule], applies: Applies, random: Random) -> Iterator[Rule]:
    """Rules at random, until the objects that are left suffice for none."""
    while ready := [rule for rule in rules if applies(rule)]:
        yield random.choice(ready)


class System:
    def __init__(self, blocks: Mapping[str, Blocks], seed: int) -> None:
        """`blocks` has each label's rules, in blocks that run one after another within a step."""
        self.blocks, self.random = blocks, Random(seed)
        self.compartments: list[Compartment] = []

    def add(self, label: str, objects: Iterable[Product] = (), links: Iterable[Compartment] = ()) -> Compartment:
        compartment = Compartment(label)
        self.compartments.append(compartment)
        for other in links:
            _link(compartment, other)
        self._deliver(compartment, objects)
        return compartment

    def step(self) -> bool:
        """Fire rules in every compartment. Their products, and then their changes of structure, come at the end."""
        fired = [(home, *firing) for home in self.compartments for firing in self._fire(home)]
        for home, rule, products in fired:
            if not rule.divide:
                self._deliver(home, products)
        for home, rule, products in fired:
            if rule.is_structural:
                self._restructure(home, rule, products)
        return bool(fired)

    def run(self) -> None:
        """Step until no rule applies."""
        while self.step():
            pass

    def _fire(self, home: Compartment) -> list[tuple[Rule, list[Any]]]:
        blocks, objects = self.blocks.get(home.label, ()), home.objects
        fired: list[tuple[Rule, list[Any]]] = []
        # Guards see the compartment as the step found it.
        enabled = {id(rule) for _, rules in blocks for rule in rules if objects[rule.takes[0]] and rule.guard(home)}
        if not enabled:
            return []

        def applies(rule: Rule) -> bool:
            return (
                id(rule) in enabled
                and all(len(objects[symbol]) >= rule.takes.count(symbol) for symbol in rule.takes)
                and (not rule.is_structural or self._may_restructure(home, rule, [earlier for earlier, _ in fired]))
            )

        for strategy, rules in blocks:
            for rule in strategy(rules, applies, self.random):
                fired.append((rule, list(rule.gives(*[objects[symbol].pop(0) for symbol in rule.takes]))))
        return fired

    def _may_restructure(self, home: Compartment, rule: Rule, earlier: list[Rule]) -> bool:
        has_partner = not (rule.link or rule.unlink) or bool(self._partners(home, rule))
        return has_partner and not any(other.is_structural for other in earlier)

    def _partners(self, home: Compartment, rule: Rule) -> list[Compartment]:
        if rule.unlink:
            return [other for other in home.links if other.label == rule.unlink]
        return [other for other in self.compartments if other.label == rule.link and other not in (home, *home.links)]

    def _deliver(self, home: Compartment, products: Iterable[Product]) -> None:
        for symbol, value, target in products:
            places = [other for other in home.links if other.label == target] if target else [home]
            if not places:
                raise LookupError(f"{home.label} sends {symbol} to {target}, but has no link to it")
            self.random.choice(places).objects[symbol].append(value)

    def _restructure(self, home: Compartment, rule: Rule, products: list[Any]) -> None:
        if partners := self._partners(home, rule):
            (_link if rule.link else _unlink)(home, self.random.choice(partners))
        for label, own in zip(rule.divide, products, strict=True) if rule.divide else ():
            inherited = [Product(symbol, value) for symbol, values in home.objects.items() for value in values]
            self.add(label, [*inherited, *own], home.links)
        if rule.divide or rule.dissolve:
            self.compartments.remove(home)
            for other in list(home.links):
                _unlink(home, other)


def _link(one: Compartment, other: Compartment) -> None:
    one.links.append(other)
    other.links.append(one)


def _unlink(one: Compartment, other: Compartment) -> None:
    one.links.remove(other)
    other.links.remove(one)
