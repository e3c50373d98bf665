"""The `swarm` kind, a multi-objective binary particle swarm on the graph objective, and the `graph` referee."""

import numpy as np

from islands.errors import InputError
from islands.io.table import Table
from islands.methods.method import Findings, Method, Search
from islands.methods.swarm.archive import FIRST, SECOND, admit, empty_archive
from islands.methods.swarm.graph import Graph
from islands.methods.swarm.ratios import best_first, feature_ratios, node_weights
from islands.methods.swarm.search import archive_of, swarm
from islands.methods.swarm.settings import SwarmSettings
from islands.prepare.problem import Problem
from islands.search import exhaustive
from islands.search.epoch import Epoch, EpochResult, State
from islands.search.front import Point
from islands.search.space import Prices
from islands.search.subsets import pack
from islands.settings import Settings
from islands.targets.target import TASKS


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


def prepare(search: Search, table: Table, rows: np.ndarray) -> State:
    columns, ratios = feature_ratios(search.problem)
    nodes, free = node_weights(ratios), search.space.free
    return {"nodes": nodes, "columns": columns, "ranked": free[np.argsort(-nodes[free], kind="stable")]}


def _graph(search: Search, prices: Prices | None = None) -> Graph:
    return Graph(
        search.problem, search.prepared["swarm"], search.settings.section("swarm").dissimilarity == "signed", prices
    )


def referee(search: Search, seed: int = 0) -> Graph:
    return _graph(search)


def run_epoch(search: Search, epoch: Epoch) -> EpochResult:
    graph = _graph(search, search.space.prices if search.settings.data.costs else None)
    settings: SwarmSettings = search.settings.section("swarm")
    v_shaped = epoch.island.nth % 2 == 0 if settings.transfer == "both" else settings.transfer == "v"
    few = search.settings.referee != "graph"
    return swarm(graph, search.space, epoch, settings, search.prepared["swarm"]["ranked"], v_shaped, few)


def findings(search: Search, states: list[State], front: list[Point]) -> Findings:
    """For each size, the front of relevance against dissimilarity."""
    space, graph, shares = search.space, referee(search), search.settings.islands.total
    archive = empty_archive(space, search.settings.section("swarm").archive)
    for found in (
        pack([point.subset for point in front], space),
        *(archive_of(state).members()[0] for state in states),
    ):
        admit(archive, found, graph.scores_anywhere(found))
    for index in range(shares if search.exhaustive else 0):
        share = exhaustive.share(space, index, shares)
        admit(archive, share, graph.scores_anywhere(share))
    subsets, scores = archive.members()
    return {
        "markers": {
            "size": (subsets >= 0).sum(axis=1),
            "relevance": scores[:, FIRST],
            "dissimilarity": scores[:, SECOND],
            "features": subsets,
        }
    }


METHOD = Method(run_epoch, TASKS, screen=screen, prepare=prepare, findings=findings, referee=referee)
