"""A table's fingerprint."""

import hashlib
import json
from typing import Any

import numpy as np
from scipy import sparse

from islands.io.table import Table
from islands.parallel import halting


def digest(table: Table) -> str:
    """Of the table as read, so the same data in another file or format has the same digest."""
    sha = hashlib.sha256(json.dumps([table.names, sorted(table.levels.items()), table.classes]).encode())
    for codes in (table.labels, table.labels[:0] if table.groups is None else table.groups):
        sha.update(np.asarray(codes, "<i8").tobytes())
    if table.order is not None:
        sha.update(np.asarray(table.order, "<i8").tobytes())
    for name, numbers in ((table.task, table.outcome), ("weights", table.weights), ("covariates", table.covariates)):
        if numbers is not None and len(numbers):
            sha.update(name.encode() + (np.asarray(numbers, "<f8") + 0.0).tobytes())
    values: Any = table.values
    for part in (values.indptr, values.indices, values.data) if sparse.issparse(values) else (values,):
        step = max(1, (1 << 20) // max(1, part[:1].size))
        for start in range(0, len(part), step):
            halting.check()
            block = np.asarray(part[start : start + step], "<f8")
            sha.update(np.where(np.isnan(block), np.nan, block + 0.0).tobytes())  # one form of NaN, and of zero
    return sha.hexdigest()
