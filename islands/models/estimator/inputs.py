"""From raw feature values to the X that the user's estimator gets."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from islands.prepare.encoding import Encoding


class Form(NamedTuple):
    is_named: bool = False  # a frame with the features' names; otherwise an array or, to hold text, a numbered frame
    text: str = "category"  # the pandas type of text columns
    is_prepared: bool = False  # scaled numbers and indicators with no gaps, as the package's own models get


def as_given(form: Form, values: np.ndarray, names: list[str], levels: dict[int, list[str]]) -> dict[str, Any]:
    """What `inputs` needs, learnt from training rows."""
    texts = {}
    fills = np.median(values, axis=0)  # NaN where these rows have gaps, so that the estimator has seen some
    for place, own in levels.items():
        codes, counts = np.unique(values[~np.isnan(values[:, place]), place].astype(int), return_counts=True)
        texts[place] = {"codes": codes, "levels": [own[code] for code in codes]}
        if not np.isnan(fills[place]):
            fills[place] = codes[counts.argmax()]
    return {"names": names if form.is_named else None, "text": form.text, "texts": texts, "fills": fills}


def inputs(learnt: dict[str, Any], values: np.ndarray) -> Any:
    """An unseen category counts as missing. A gap in a column that had none in training gets its usual value."""
    if "encoding" in learnt:
        return Encoding.restored(learnt["encoding"])(values)
    is_gap = np.isnan(values)
    for place, own in learnt["texts"].items():
        is_gap[:, place] = ~np.isin(values[:, place], own["codes"])
    values = np.where(is_gap, learnt["fills"], values)
    if not learnt["names"] and not learnt["texts"]:
        return values
    frame = pd.DataFrame(values, columns=learnt["names"])
    for place, own in learnt["texts"].items():
        codes = np.where(np.isnan(values[:, place]), -1, np.searchsorted(own["codes"], values[:, place]))
        frame.isetitem(place, pd.Series(pd.Categorical.from_codes(codes, own["levels"])).astype(learnt["text"]))
    return frame
