"""The `swarm` kind, a multi-objective binary particle swarm on the graph objective, and the `graph` referee."""

import numpy as np

from islands.errors import InputError
from islands.io.table import Table
from islands.methods.berth import Berth, Task
from islands.methods.swarm.archive import FIRST, SECOND, admit, empty_archive
from islands.methods.swarm.graph import Graph
from islands.methods.swarm.ratios import best_first, feature_ratios, node_weights
from islands.methods.swarm.search import archive_of, swarm
from islands.methods.swarm.settings import SwarmSettings
from islands.prepare.problem import Problem
from islands.search import exhaustive
from islands.search.front import Point
from islands.search.space import Prices
from islands.search.subsets import pack, unpack
from islands.search.turn import Harvest, State, Turn
from islands.settings import Settings

PACE = 0.87


def screen(problem: Problem, settings: Settings, features: np.ndarray) -> np.ndarray:
    """The features that miss the cut."""
    cut, size = settings.section("swarm").cut, settings.select.size
    if cut is None:
        return features[:0]
    if isinstance(size, int) and size > cut + len(settings.select.include):
        raise InputError(
            f"select.size is {size}, but swarm.cut leaves only {cut} features. Raise it, or set it to null."
        )
    return features[best_first(feature_ratios(problem)[1][features])[cut:]]


def prepare(task: Task, table: Table, rows: np.ndarray) -> State:
    columns, ratios = feature_ratios(task.problem)
    nodes, free = node_weights(ratios), task.space.free
    return {"nodes": nodes, "columns": columns, "ranked": free[np.argsort(-nodes[free], kind="stable")]}


def _graph(task: Task, prices: Prices | None = None) -> Graph:
    return Graph(task.problem, task.prepared["swarm"], task.settings.section("swarm").dissimilarity == "signed", prices)


def referee(task: Task, seed: int = 0) -> Graph:
    return _graph(task)


def epoch(berth: Berth, turn: Turn) -> tuple[Harvest, Graph]:
    task, graph = berth.task, _graph(berth.task, turn.space.prices if berth.task.settings.data.costs else None)
    settings: SwarmSettings = task.settings.section("swarm")
    v_shaped = berth.island.nth % 2 == 0 if settings.transfer == "both" else settings.transfer == "v"
    few = task.settings.referee != "graph"
    return swarm(graph, turn, settings, task.prepared["swarm"]["ranked"], v_shaped, few), graph


def findings(task: Task, states: list[State], front: list[Point]) -> dict[str, dict[str, object]]:
    """For each size, the front of relevance against dissimilarity."""
    space, graph, shares = task.space, referee(task), task.settings.islands.total
    archive = empty_archive(space, task.settings.section("swarm").archive)
    for found in (
        pack([point.subset for point in front], space),
        *(archive_of(state).members()[0] for state in states),
    ):
        admit(archive, found, graph.scores_anywhere(found))
    for index in range(shares if task.exhaustive else 0):
        share = exhaustive.share(space, index, shares)
        admit(archive, share, graph.scores_anywhere(share))
    subsets, scores = archive.members()
    return {
        "markers": {
            "size": (subsets >= 0).sum(axis=1),
            "relevance": scores[:, FIRST],
            "dissimilarity": scores[:, SECOND],
            "features": [unpack(subset) for subset in subsets],
        }
    }
