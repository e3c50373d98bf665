"""The words in which the tasks differ."""

from typing import NamedTuple


class Wording(NamedTuple):
    headline: str  # the metric that is tested against chance
    size_metric: str  # the column of `sizes`
    size_title: str
    loss: str  # what a feature's importance is a rise in
    blind: str  # what a model without features gives
    linear: str  # the linear model's name
    ratio: str  # the column of `terms` that holds exp(coefficient), if that has a meaning
    explanation: str  # of the held-out figures


WORDING = {
    "classification": Wording(
        headline="auc",
        size_metric="brier",
        size_title="Brier score",
        loss="Brier loss",
        blind="the base rates",
        linear="logistic",
        ratio="odds_ratio",
        explanation="The Brier score is the mean squared error of the probabilities, so lower is better.",
    ),
    "regression": Wording(
        headline="r2",
        size_metric="unexplained",
        size_title="share of variance unexplained",
        loss="squared error, as a share of the variance,",
        blind="the mean",
        linear="least squares",
        ratio="",
        explanation="R squared is the share of the variance explained. RMSE and MAE are the root mean squared error "
        "and the mean absolute error, in the units of the target. Each prediction has an interval that should hold "
        "90% of the rows.",
    ),
    "survival": Wording(
        headline="concordance",
        size_metric="discordance",
        size_title="1 - concordance",
        loss="negative partial log-likelihood of a row",
        blind="the average survival curve",
        linear="Cox regression",
        ratio="hazard_ratio",
        explanation="Concordance is the share of pairs in which the row with the higher risk has its event first. The "
        "ROC area and the Brier score judge who has had the event by the time given; a lower Brier score is better.",
    ),
}
