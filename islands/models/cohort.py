"""What may make predictions for new rows worse than the held-out ones."""

import numpy as np

from islands.io.reading import TICK
from islands.io.spelling import counted, listing
from islands.models.predictor import Predictor
from islands.prepare.encoding import NUMERIC

_FEWEST_ROWS = 5  # fewer may all be extreme by chance


def cohort_notes(predictor: Predictor, values: np.ndarray) -> list[str]:
    """For raw (rows, features)."""
    names, encoding, notes = np.array(predictor.names, object), predictor.encoding, []
    ticks = [feature for feature, kind in predictor.reading.kinds.items() if kind == TICK]
    blank = np.isnan(values) & ~np.isin(np.arange(len(names)), ticks)
    unseen = (values == -1) & np.isin(np.arange(len(names)), list(predictor.levels))
    for cells, what in ((blank, "no value"), (unseen, "a category that training never saw")):
        if cells.any():
            rows = counted(int(cells.any(axis=1).sum()), "row")
            notes.append(f"Predicted {rows} with {what} in {listing(names[cells.any(axis=0)])}.")
    if len(values) < _FEWEST_ROWS or not len(names):
        return notes
    raw = values[:, encoding.feature]
    outside = ((raw < encoding.low) | (raw > encoding.high)).mean(axis=0) > 0.5
    outside &= (encoding.level == NUMERIC) & (encoding.low < encoding.high)  # a constant column has no range
    if outside.any():
        notes.append(
            f"Most values of {listing(names[encoding.feature[outside]])} lie outside the training range. "
            "Check that the units and the normalisation are the same."
        )
    x = encoding(values).astype(float)
    if predictor.profile and len(columns := np.flatnonzero(predictor.profile.shifted(x) & ~outside)):
        moves = x.mean(axis=0)
        columns = columns[np.argsort(-np.abs(moves[columns]), kind="stable")]
        shifted = listing(dict.fromkeys(names[encoding.feature[columns]]))
        advice = " If all of a sample's values move together, train with data.transform set to rank."
        notes.append(
            f"These rows are shifted from the training rows in {shifted}, by up to {abs(moves[columns[0]]):.1f} "
            "standard deviations, which another mix of outcomes does not explain. The predictions may be far "
            f"worse than the held-out ones.{'' if predictor.reading.transform == 'rank' else advice}"
        )
    return notes
