"""How a table was understood, for a person or a script."""

from typing import Any

import numpy as np

from islands.io.small_classes import too_small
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
        "classes": dict(zip(table.classes, np.bincount(table.labels).tolist(), strict=True)),
        "positive": table.classes[table.positive],
        "missing": int(np.isnan(stored(values)).sum()),
        "groups": None if table.groups is None else int(table.groups.max()) + 1,
        "time_order": table.order is not None,
        "sparse": not isinstance(values, np.ndarray),
        "types": {"number": len(features) - text, "text": text},
        "columns": types,
        "identifiers": [table.names[feature] for feature in table.identifiers],
        "notes": table.notes,
    }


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
    lines += [("Target", table.target), ("Classes", listing(classes, 30, quoted=False))]
    small = too_small(table.classes, np.bincount(table.labels), settings or DataSettings())
    if len(classes) - small.sum() == 2:
        lines.append(("Positive", facts["positive"]))
    lines.append(("Missing cells", f"{facts['missing']:,}"))
    if table.identifiers:
        lines.append(("Identifiers", listing(facts["identifiers"], SHOWN, quoted=False)))
    return "\n".join([f"{name:<15}{value}" for name, value in lines] + [f"Note: {note}" for note in table.notes])
