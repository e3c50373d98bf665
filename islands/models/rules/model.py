"""The `rules` model: the first rule that a row meets decides, or defers; the last rule has no conditions."""

from dataclasses import replace
from functools import partial

import numpy as np

from islands.io.reading import SPANS, as_date
from islands.models.model import Model
from islands.models.predictor import Predictor
from islands.models.rules.induction import IS, MISSING, Condition, induce
from islands.models.rules.settings import RuleSettings
from islands.models.training import Arrays, Fit, Training, in_row_order
from islands.parallel.plans import call
from islands.settings import Settings

_INDUCTION_ROWS = 30_000
_CALIBRATION_ROWS = 5000
_SCALES = {"log2": "log2(1 + value)", "log-cpm": "log2(1 + counts per million)", "rank": "of ranks, from 0 to 1"}


def _conditions(arrays: Arrays, rule: int) -> list[Condition]:
    columns = (arrays[name][arrays["rule"] == rule].tolist() for name in Condition._fields)
    return [Condition(*fields) for fields in zip(*columns, strict=True)]


def _first_met(rules: list[list[Condition]], x: np.ndarray) -> np.ndarray:
    met, left = np.full(len(x), len(rules)), np.arange(len(x))
    for index, rule in enumerate(rules):
        rest = x[left]
        holds = np.logical_and.reduce([condition.holds(rest) for condition in rule])
        met[left[holds]], left = index, left[~holds]
    return met


def _deciding(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    return _first_met([_conditions(arrays, rule) for rule in range(len(arrays["counts"]) - 1)], x)


def _chances(counts: np.ndarray) -> np.ndarray:
    """Each rule's class shares, with one more row that is spread like the whole table."""
    return (counts + (counts.sum(axis=0) + 1e-3) / counts.sum()) / (counts.sum(axis=1, keepdims=True) + 1)


def _learn(training: Training, settings: RuleSettings) -> Arrays:
    rules, classes = induce(training.first(_INDUCTION_ROWS), settings), training.target.count
    counts = np.bincount(
        _first_met(rules, training.x) * classes + training.target.labels, minlength=(len(rules) + 1) * classes
    )
    table = np.array([(index, *condition) for index, rule in enumerate(rules) for condition in rule]).reshape(-1, 4)
    places = dict(zip(("rule", "feature", "test"), table.T[:3].astype(int), strict=True))
    return places | {"value": table[:, 3], "counts": counts.reshape(-1, classes)}


def _verdicts(counts: np.ndarray, training: Training, settings: RuleSettings) -> Arrays:
    """Each rule's class, and whether it defers: whichever is expected to cost least."""
    given, chances = (settings.miss_cost, settings.false_alarm_cost, settings.defer_cost), _chances(counts)
    if given == (None, None, None):
        # A class with very few rows weighs so much that the smoothing alone would elect it.
        weighed = np.where(counts.any(axis=1, keepdims=True), counts * training.target.classes.weights, chances)
        return {"verdict": weighed.argmax(axis=1), "defers": np.zeros(len(counts), bool)}
    miss, false_alarm = (1.0 if cost is None else cost for cost in given[:2])
    errors = np.where(np.arange(counts.shape[1]) == training.target.positive, miss, false_alarm)  # by the true class
    at_stake, deferral = chances * errors, np.inf if settings.defer_cost is None else settings.defer_cost
    defers = deferral < at_stake.sum(axis=1) - at_stake.max(axis=1)
    return {"verdict": at_stake.argmax(axis=1), "defers": defers, "costs": np.append(errors, deferral)}


def fit(training: Training, settings: Settings) -> Fit:
    section, some = settings.section("coevolution"), training.first(_CALIBRATION_ROWS)
    arrays, folds, held_out = _learn(training, section), some.inner_folds(), []
    weights = training.target.sampling_weights(slice(_CALIBRATION_ROWS))  # so that the chances are those of all rows
    for fold in folds:
        rest = np.delete(np.arange(len(some.x)), fold)
        own = _learn(replace(some, x=some.x[rest], target=some.target[rest]), section)
        held_out.append(outputs(own | {"counts": own["counts"] * weights}, some.x[fold]))
    return Fit(arrays | _verdicts(arrays["counts"], training, section), in_row_order(folds, held_out))


def outputs(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    return _chances(arrays["counts"])[_deciding(arrays, x)]


def decide(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    return arrays["verdict"][_deciding(arrays, x)]


def deferred(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    return arrays["defers"][_deciding(arrays, x)]


def figures(arrays: Arrays, x: np.ndarray, labels: np.ndarray) -> Arrays:
    """The paper's equation 12 for each row, where the job gives costs."""
    if "costs" not in arrays:
        return {}
    waits, errors = deferred(arrays, x), arrays["costs"][labels] * (decide(arrays, x) != labels)
    return {"decision_cost": np.where(waits, arrays["costs"][-1], errors), "deferred": waits}


def _quoted(text: str) -> str:
    return text if text.replace("_", "").replace("-", "").replace(".", "").isalnum() else repr(text)


def _phrase(condition: Condition, predictor: Predictor) -> str:
    feature, test, value = condition
    name = _quoted(predictor.names[feature])
    if test == MISSING:
        return f"{name} is missing"
    if test == IS and value < 0:
        levels = np.array(predictor.levels[feature], object)
        codes = predictor.encoding.of(np.array([feature])).pooled(np.arange(len(levels), dtype=float)[:, None])
        members = [*map(_quoted, levels[codes[:, 0] == value]), *(["(a new category)"] if value == -1 else [])]
        return f"{name} in {{{', '.join(members)}}}"
    if test == IS:
        return f"{name} = {_quoted(predictor.levels[feature][int(value)])}"
    shown = as_date(value) if feature in predictor.reading.dates else str(value).removesuffix(".0")
    return f"{name} {('<=', '>')[test]} {shown}{' hours' if predictor.reading.kinds.get(feature) in SPANS else ''}"


def export(form: str, predictor: Predictor, classes: list[str]) -> str:
    arrays = predictor.fitted.arrays
    lines = [
        "# The first rule that a row meets decides. Support is the training rows that a rule decides, and",
        "# confidence the share of them in its class. A missing value meets only `is missing`.",
        *(
            [f"# Thresholds are on the scale {_SCALES[predictor.reading.transform]}."]
            if predictor.reading.transform
            else []
        ),
    ]
    for rule, (counts, verdict) in enumerate(zip(arrays["counts"], arrays["verdict"], strict=True)):
        phrases = " and ".join(_phrase(condition, predictor) for condition in _conditions(arrays, rule))
        outcome = (
            f"defer, leaning to {_quoted(classes[verdict])}" if arrays["defers"][rule] else _quoted(classes[verdict])
        )
        premise = f"if {phrases} then" if phrases else "otherwise"
        confidence = counts[verdict] / max(counts.sum(), 1)
        lines.append(f"{rule + 1}. {premise} {outcome}  (support {counts.sum()}, confidence {confidence:.1%})")
    return "\n".join(lines) + "\n"


MODEL = Model(
    partial(call, fit), outputs, takes_raw=True, decide=decide, deferred=deferred, figures=figures, export=export
)
