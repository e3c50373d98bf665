"""A linear model's terms, as text and beside the chosen features."""

import json
from typing import Any

import numpy as np
import pandas as pd

from islands.results.tables import Tables
from islands.results.text import aligned, printable, wrapped
from islands.results.wording import WORDING


def caution(result: Tables) -> str:
    return (
        f"The {WORDING[result.task].estimated} were estimated after selection, on the rows that chose the features, "
        "and are shrunk toward no effect. They describe this model, and no interval or test for them would be valid."
    )


def effect_text(effect: float) -> str:
    """A ratio near 1, as for a small unit, keeps the digits that tell it from 1."""
    return "" if pd.isna(effect) else f"{effect:.6g}" if abs(effect - 1) < 0.01 else f"{effect:.4g}"


def _signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {abs(number):.6g}"


def _class_rule(result: Tables) -> str:
    thresholds, against = result.thresholds, result.terms["against"].iloc[0]
    if len(thresholds) == 2:
        return (
            f"The probability of {result.positive!r} is 1 / (1 + exp(-log-odds)), "
            f"and it is the prediction above {thresholds[result.positive]:.4g}."
        )
    shares = ", ".join(f"{threshold:.4g} for {name!r}" for name, threshold in thresholds.items())
    return (
        f"The probabilities are in proportion to exp(log-odds), which is 1 for {against!r}. "
        f"The prediction is the class whose probability is the largest multiple of its threshold: {shares}."
    )


def _number_rule(result: Tables) -> str:
    calibration: Any = result.predictor.fitted.calibration
    low, high = calibration.spread * calibration.errors
    if result.is_log:
        return (
            f"The prediction is exp(sum), and its 90% interval is {np.exp(low):.4g} to {np.exp(high):.4g} times that."
        )
    return f"The 90% interval runs from the prediction {_signed(low)} to the prediction {_signed(high)}."


def _risk_rule(result: Tables) -> str:
    chances = result.predictor.fitted.calibration.blind_guess(1)[1][0]
    by_time = dict(zip(result.horizons, chances, strict=True))  # tied times may repeat a horizon
    known = ", ".join(f"{chance:.4g} at {time:g}" for time, chance in by_time.items())
    return (
        f"The risk is the sum {_signed(result.terms['coefficient'].iloc[0])}, so that about 0 is average. "
        f"The chance to be free of the event is S^exp(risk), where S is {known}."
    )


def rule(result: Tables) -> str:
    """How the sum of the terms becomes a prediction."""
    rules = {"classification": _class_rule, "regression": _number_rule, "survival": _risk_rule}
    return printable(rules[result.task](result))


def sums(result: Tables) -> list[tuple[str, pd.DataFrame]]:
    """What each sum is, and its terms. Cox's model has no intercept, so the rule gives its constant."""
    terms = result.terms
    if result.classes:
        pairs = terms.groupby(["class", "against"], sort=False)
        return [(f"log-odds of {name!r} against {against!r}", own) for (name, against), own in pairs]
    if result.time:
        return [(f"log hazard ratio of {result.target!r}", terms[1:])]
    return [(f"{'log of the ' * result.is_log}prediction of {result.target!r}", terms)]


def as_text(result: Tables) -> str:
    parts, effects = [], WORDING[result.task].effects
    for name, terms in sums(result):
        rows = [["", *effects.values()]] if result.inputs else []
        for row in terms.to_dict("records"):
            addend = _signed(row["coefficient"]) + (f" * {row['term']}" if row["feature"] else "")
            rows.append([addend, *(effect_text(row[column]) for column in effects)])
        heading = printable(f"The {name} {'are' if result.classes else 'is'}:")
        parts.append(f"{heading}\n{aligned(rows or [['0']])}")
    remarks = [*result.units, rule(result), *([caution(result)] if result.selected else [])]
    return "\n".join([*parts, *map(wrapped, remarks)]) + "\n"


def beside_features(result: Tables) -> pd.DataFrame:
    """A row for each chosen feature. Where one has several terms, or there are several equations, a cell is a list."""

    def cell(values: pd.Series) -> str:
        own = [None if pd.isna(value) else value for value in values]
        return json.dumps(own, ensure_ascii=False) if len(own) > 1 else "" if own == [None] else str(own[0])

    terms, effect = result.terms, next(iter(WORDING[result.task].effects))
    columns = [*["class"] * bool(result.classes), "term", "coefficient", effect]
    owners = {column: name for name, own in result.together.items() for column in own}
    own = terms[terms["feature"] != ""].replace({"feature": owners}).groupby("feature")[columns].agg(cell)
    own = own.rename(columns={effect: f"{effect}_after_selection"})
    if result.time or result.covariates:  # these terms and an intercept would not give the prediction
        return own
    return own.assign(intercept=cell(terms["coefficient"][terms["feature"] == ""]))
