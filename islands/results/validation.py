"""A model's figures on new rows whose outcome is known, with 95% intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from islands.results.guesses import survival_column
from islands.results.tables import Tables
from islands.targets.intervals import interval
from islands.targets.scores import Figure, judged_classes, mean, roc_area, share

_FEWEST_ERRORS = 5  # fewer say too little of their own spread for an interval


def _table(keys: list[str], figures: dict[tuple, Figure]) -> pd.DataFrame:
    rows = [(*key, figure.value, *interval(figure)) for key, figure in figures.items()]
    return pd.DataFrame(rows, columns=[*keys, "value", "low", "high"])


def _of_classes(result: Tables, rows: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    """Accuracy, and the figures of the positive class or of each class against the rest."""
    classes = pd.Index(result.classes)
    labels, predicted = (classes.get_indexer(rows[column]) for column in ("label", "prediction"))
    parts = [_table(["class", "metric"], {("", "accuracy"): mean(labels == predicted, weights)})]
    for label in judged_classes(len(classes), classes.get_loc(result.positive)):
        name, actual, called = classes[label], labels == label, predicted == label
        among = {"sensitivity": actual, "specificity": ~actual, "ppv": called, "npv": ~called}
        figures = {(name, metric): share((actual == called) & part, part, weights) for metric, part in among.items()}
        figures[name, "auc"] = roc_area(actual, rows[f"probability_{name}"].to_numpy(), weights)
        parts.append(_table(["class", "metric"], figures))
    return pd.concat(parts, ignore_index=True)


def _widened(figure: Figure) -> Figure:
    """A few large errors make most of its variance, so it takes Student's quantile, at Satterthwaite's freedom."""
    if figure.best is None or not (variance := figure.influence @ figure.influence) > 0:
        return figure
    freedom = 1 / np.sum((figure.influence**2 / variance) ** 2)
    return figure._replace(influence=figure.influence * stdtrit(freedom, 0.975) / ndtri(0.975))


def _of_numbers(rows: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    from islands.targets.regression import Regression

    guess = rows["prediction"].to_numpy(), rows[["low", "high"]].to_numpy()
    figures = Regression.of(rows["observed"].to_numpy(), weights).metrics([guess], [])
    table = _table(["metric"], {(metric,): _widened(figure) for metric, figure in figures.items()})
    return table if len(rows) >= _FEWEST_ERRORS else table.assign(low=np.nan, high=np.nan)


def _of_times(rows: pd.DataFrame, weights: np.ndarray, times: Sequence[float]) -> pd.DataFrame:
    """A time that no row has outlasted has no figures."""
    from islands.targets.survival import Survival

    target = Survival.of(rows["time"].to_numpy(), rows["event"].to_numpy(int), weights, np.array(times))
    figures = {(np.nan, "concordance"): target.concordance(risks := rows["risk"].to_numpy())}
    for time in (time for time in times if time < target.outcome.max()):
        own = target.figures_at(time, risks, rows[survival_column(time)].to_numpy())
        figures |= {(time, metric): figure for metric, figure in own.items()}
    return _table(["time", "metric"], figures)


def cohort_figures(result: Tables, rows: pd.DataFrame, times: Sequence[float]) -> pd.DataFrame:
    """`rows` are predictions with their outcomes, and `times` those of their chances of survival."""
    weights = rows["weight"].to_numpy() if "weight" in rows else np.ones(len(rows))
    if result.classes:
        return _of_classes(result, rows, weights)
    return _of_times(rows, weights, times) if result.time else _of_numbers(rows, weights)
