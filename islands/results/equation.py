"""A linear model's terms, as text and beside the chosen features."""

import json

import pandas as pd

from islands.results.tables import Tables
from islands.results.text import aligned, printable, wrapped

CAUTION = (
    "The odds ratios were estimated after selection, on the rows that chose the features, and are shrunk toward 1. "
    "They describe this model, and no interval or test for them would be valid."
)


def ratio_text(ratio: float) -> str:
    """A ratio near 1, as for a small unit, keeps the digits that tell it from 1."""
    return "" if pd.isna(ratio) else f"{ratio:.6g}" if abs(ratio - 1) < 0.01 else f"{ratio:.4g}"


def rule(result: Tables) -> str:
    """How the log-odds become probabilities and a prediction."""
    thresholds, against = result.thresholds, result.terms["against"].iloc[0]
    if len(thresholds) == 2:
        return printable(
            f"The probability of {result.positive!r} is 1 / (1 + exp(-log-odds)), "
            f"and it is the prediction above {thresholds[result.positive]:.4g}."
        )
    shares = ", ".join(f"{threshold:.4g} for {name!r}" for name, threshold in thresholds.items())
    return printable(
        f"The probabilities are in proportion to exp(log-odds), which is 1 for {against!r}. "
        f"The prediction is the class whose probability is the largest multiple of its threshold: {shares}."
    )


def as_text(result: Tables) -> str:
    parts = []
    for (name, against), terms in result.terms.groupby(["class", "against"], sort=False):
        rows = [["", "odds ratio", "for 1 SD"]] if result.selected else []
        for row in terms.itertuples():
            addend = f"{'-' if row.coefficient < 0 else '+'} {abs(row.coefficient):.6g}"
            ratios = map(ratio_text, (row.odds_ratio, row.odds_ratio_per_sd))
            rows.append([addend if row.term == "intercept" else f"{addend} * {row.term}", *ratios])
        parts.append(f"{printable(f'The log-odds of {name!r} against {against!r} are:')}\n{aligned(rows)}")
    remarks = [*result.units, rule(result), *([CAUTION] if result.selected else [])]
    return "\n".join([*parts, *map(wrapped, remarks)]) + "\n"


def beside_features(result: Tables) -> pd.DataFrame:
    """A row for each chosen feature. Where one has several terms, or there are several equations, a cell is a list."""

    def cell(values: pd.Series) -> str:
        return str(values.iloc[0]) if len(values) == 1 else json.dumps(values.tolist(), ensure_ascii=False)

    terms = result.terms.rename(columns={"odds_ratio": "odds_ratio_after_selection"})
    is_intercept, columns = terms["term"] == "intercept", ["class", "term", "coefficient", "odds_ratio_after_selection"]
    own = terms[~is_intercept].groupby("feature")[columns].agg(cell)
    return own.assign(intercept=cell(terms["coefficient"][is_intercept]))
