"""How a table was understood, for a person or a script."""

from typing import Any

import numpy as np

from islands.io.small_classes import small_classes
from islands.io.spelling import listing
from islands.io.table import Table, stored
from islands.settings import DataSettings

SHOWN = 12


def describe(table: Table) -> dict[str, Any]:
    features = np.delete(np.arange(len(table.names)), table.identifiers).tolist()
    values = table.values[:, features] if table.identifiers else table.values
    types = {table.names[feature]: "text" if feature in table.levels else "number" for feature in features}
    text = sum(kind == "text" for kind in types.values())
    return {
        "samples": len(table.labels),
        "features": len(features),
        "target": table.target,
        "task": table.task,
        "classes": {name: int(np.sum(table.labels == label)) for label, name in enumerate(table.classes)},
        "positive": table.classes[table.positive] if table.classes else None,
        "time": table.time,
        "outcome": _spread(table.outcome),
        "weights": _spread(table.weights),
        "covariates": [table.names[feature] for feature in table.covariates],
        "missing": int(np.isnan(stored(values)).sum()),
        "groups": None if table.groups is None else int(table.groups.max()) + 1,
        "time_order": table.order is not None,
        "sparse": not isinstance(values, np.ndarray),
        "types": {"number": len(features) - text, "text": text},
        "columns": types,
        "identifiers": [table.names[feature] for feature in table.identifiers],
        "notes": table.notes,
    }


def _spread(numbers: np.ndarray | None) -> dict[str, float] | None:
    if numbers is None:
        return None
    return {"least": float(numbers.min()), "median": float(np.median(numbers)), "most": float(numbers.max())}


def _spread_text(spread: dict[str, float]) -> str:
    return "from {least:.6g} to {most:.6g}, median {median:.6g}".format(**spread)


def describe_text(table: Table, settings: DataSettings | None = None) -> str:
    facts = describe(table)
    classes = [f"{label} ({count:,})" for label, count in facts["classes"].items()]
    groups = f" in {facts['groups']:,} groups" if facts["groups"] else ""
    lines = [
        ("Samples", f"{facts['samples']:,}{groups}" + (", in time order" if facts["time_order"] else "")),
        ("Features", f"{facts['features']:,}" + (", sparse" if facts["sparse"] else "")),
    ]
    for kind, count in facts["types"].items():
        if count:
            names = (name for name, own in facts["columns"].items() if own == kind)
            lines.append((f"  {kind}", f"{count:,}: {listing(names, SHOWN, quoted=False)}"))
    if table.covariates:
        lines.append(("Covariates", listing(facts["covariates"], SHOWN, quoted=False)))
    lines += [("Task", table.task), ("Target", table.target)]
    if table.task == "regression":
        lines.append(("Values", _spread_text(facts["outcome"])))
    elif table.task == "survival":
        lines.append(("Events", "{event:,}, with {censored:,} censored".format(**facts["classes"])))
        lines.append(("Time", f"{table.time}, {_spread_text(facts['outcome'])}"))
    else:
        lines.append(("Classes", listing(classes, 30, quoted=False)))
        if len(classes) - small_classes(table, settings or DataSettings()).sum() == 2:
            lines.append(("Positive", facts["positive"]))
    if facts["weights"]:
        lines.append(("Weights", _spread_text(facts["weights"])))
    lines.append(("Missing cells", f"{facts['missing']:,}"))
    if table.identifiers:
        lines.append(("Identifiers", listing(facts["identifiers"], SHOWN, quoted=False)))
    return "\n".join([f"{name:<15}{value}" for name, value in lines] + [f"Note: {note}" for note in table.notes])
