"""Bringing the tree of an older result file to today's format. Nothing that the file held is changed or lost."""

import json
from typing import Any

import numpy as np


def _without_intervals(tree: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no intervals and no p-value, and did not record each fold's own base rates."""
    added: dict[str, Any] = {"p_value": np.nan}
    if estimates := tree.get("estimates"):
        added["estimates"] = estimates | dict.fromkeys(["low", "high"], np.full(len(estimates["value"]), np.nan))
    if folds := tree.get("folds"):
        counts = tree["data"]["class_counts"]
        added["folds"] = folds | {"base_rate": np.tile(counts / counts.sum(), (len(folds["fold"]), 1))}
    return added


def from_version_1(tree: dict[str, Any]) -> dict[str, Any]:
    """Version 1 ran its searches one after another, and recorded only their time."""
    job, epochs, share = json.loads(tree["job"]), tree["searches"]["epoch"], 1.0
    if tree["status"] != "finished":
        usual = epochs[:-1].mean() if len(epochs) > 1 else job["budget"]["epochs"]
        searches = 1 + job["evaluate"]["folds"] * job["evaluate"]["repeats"]
        left = max(usual - epochs[-1], 1) + usual * (searches - len(epochs))
        share = float(epochs.sum() / (epochs.sum() + left))
    if "model" in tree:
        if tree["model"]["model"] == "elm":
            tree["model"]["arrays"]["pairs"] = np.empty((0, 2), int)
        tree = tree | {"model": tree["model"] | {"reading": {"transform": job["data"]["transform"]}}}
    untested = {"features": tree["features"] | {"q_value": np.full(len(tree["features"]["name"]), np.nan)}, "scan": {}}
    empty = np.empty(0, int)
    classes = {"task": "classification", "time": "", "horizons": empty, "quartiles": empty, "covariates": empty}
    tree = tree | {"data": tree["data"] | classes, "together": dict.fromkeys(["column", "feature", "name"], empty)}
    times = {"elapsed": tree["seconds"], "cpu_seconds": 0.0, "core_seconds": 0.0}
    return tree | {"progress": share} | times | untested | _without_intervals(tree)
