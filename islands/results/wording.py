"""The words in which the tasks differ."""

from typing import NamedTuple


class Wording(NamedTuple):
    headline: str  # the metric that is tested against chance
    explanation: str  # of the held-out figures
    size_metric: str  # the column of `sizes`
    size_title: str
    loss: str  # what a feature's importance is a rise in
    blind: str  # what a model without features gives
    linear: str  # the linear model's name
    effects: dict[str, str]  # the columns of `terms` that interpret a coefficient, and their titles
    estimated: str  # what a reader would quote from the equation


WORDING = {
    "classification": Wording(
        headline="auc",
        explanation="The Brier score is the mean squared error of the probabilities, so lower is better.",
        size_metric="brier",
        size_title="Brier score",
        loss="Brier loss",
        blind="the base rates",
        linear="logistic",
        effects={"odds_ratio": "odds ratio", "odds_ratio_per_sd": "for 1 SD"},
        estimated="odds ratios",
    ),
    "regression": Wording(
        headline="r2",
        explanation="R squared is the share of the variance explained. RMSE is the root mean squared error and MAE the "
        "mean absolute error, both in the units of the target. Each prediction has an interval that should hold 90% "
        "of the rows.",
        size_metric="unexplained",
        size_title="variance unexplained",
        loss="share of variance unexplained",
        blind="the mean",
        linear="a least squares line",
        effects={"effect_per_sd": "for 1 SD"},
        estimated="coefficients",
    ),
    "survival": Wording(
        headline="concordance",
        explanation="Concordance is the share of pairs in which the row with the higher risk has its event first. The "
        "ROC area and the Brier score judge who has had the event by the time given; a lower Brier score is better.",
        size_metric="discordance",
        size_title="1 - concordance",
        loss="Cox loss (the negative partial log-likelihood of a row)",
        blind="the average survival curve",
        linear="a Cox regression",
        effects={"hazard_ratio": "hazard ratio", "hazard_ratio_per_sd": "for 1 SD"},
        estimated="hazard ratios",
    ),
}
