"""The island kinds by name. A kind's kernels are imported only when a job needs them."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from islands.methods.coevolution.settings import CoevolutionSettings
from islands.methods.elm.settings import ElmSettings
from islands.methods.gpp.settings import GppSettings
from islands.methods.perceptron.settings import PerceptronSettings
from islands.methods.swarm.settings import SwarmSettings
from islands.settings import Section, Settings

if TYPE_CHECKING:
    from islands.methods.method import Method


class Kind(NamedTuple):
    method: str  # where its Method is, as module:name
    settings: type[Section] = Section  # its section of the job
    referee: str | None = None  # the name of its referee in a job


KINDS = {
    "elm": Kind("islands.methods.elm.island:METHOD", ElmSettings, "elm"),
    "swarm": Kind("islands.methods.swarm.island:METHOD", SwarmSettings, "graph"),
    "coevolution": Kind("islands.methods.coevolution.island:METHOD", CoevolutionSettings, "rough"),
    "perceptron": Kind("islands.methods.perceptron.island:METHOD", PerceptronSettings, "perceptron"),
    "gpp": Kind("islands.methods.gpp.island:METHOD", GppSettings, "program"),
}
_resolved = cache(resolve_name)


def referees() -> dict[str, str]:
    """Each referee's kind."""
    return {kind.referee: name for name, kind in KINDS.items() if kind.referee}


def method(kind: str) -> Method:
    return _resolved(KINDS[kind].method)


def refereeing(settings: Settings) -> str:
    """The kind whose referee the job names."""
    return referees()[settings.referee]


def in_use(settings: Settings) -> dict[str, Method]:
    """The kinds of the job's islands and of its referee."""
    return {kind: method(kind) for kind in (*settings.islands.dealt, refereeing(settings))}
