"""Cox's model and the figures of survival against naive twins, on times with many ties."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive_cox import coefficients_of, survival_of

from islands.models.numeric_calibration import RiskCalibration
from islands.targets.survival import Survival

seeds = st.integers(0, 9999)


def drawn(seed, rows=120):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    times, ends = np.ceil(8 * random.exponential(np.exp(-x @ [0.8, -0.5, 0]))), random.integers(1, 25, rows)
    return x, np.minimum(times, ends), times <= ends


@given(seeds)
def test_coefficients_and_survival_are_those_of_their_definitions(seed):
    x, times, events = drawn(seed)
    target, at = Survival.of(times, events), np.array([1, 3.5, 9])
    coefficients = target.risk_sets.fit(x.T, target.row_weights, 1)[0]
    assert coefficients == pytest.approx(coefficients_of(x, times, events, ridge=1), abs=1e-4)
    risks = x @ coefficients
    ours = RiskCalibration.at_slope(1, risks, target).survival(risks, at)
    assert ours == pytest.approx(survival_of(risks, times, events, at))


def test_survival_is_as_observed_when_times_are_coarse():
    x, times, events = drawn(0, 2000)
    target = Survival.of(np.ceil(times / 8), events)
    risks = target.risk_sets.fit(x.T, target.row_weights, 1)[0] @ x.T
    predicted = RiskCalibration.at_slope(1, risks, target).survival(risks, np.array([1]))
    assert predicted.mean() == pytest.approx(1 - np.mean(events & (times <= 8)), abs=0.02)


def still_followed(times, events, time):
    """Kaplan and Meier's chance to be uncensored after a time. An event comes before a censoring at the same time."""
    ends = np.unique(times[~events & (times <= time)])
    return np.prod([np.sum(times > end) / np.sum((times > end) | ((times == end) & ~events)) for end in ends])


@given(seeds)
def test_the_figures_are_those_of_all_pairs_and_rows(seed):
    x, times, events = drawn(seed)
    target, risks = Survival.of(times, events), x[:, 0].round(1)
    survival = np.exp(-np.exp(risks)[:, None] * target.horizons / 8)
    ours, horizon = target.metrics([(risks, survival)], []), target.horizons[1]
    is_right = (np.sign(risks[:, None] - risks) + 1) / 2
    is_first = events[:, None] & ((times[:, None] < times) | ((times[:, None] == times) & ~events))
    assert ours["concordance"].value == pytest.approx(is_right[is_first].mean())
    weights = 1 / np.array([still_followed(times, events, min(time, horizon)) for time in times])
    cases, others = weights * (events & (times <= horizon)), weights * (times > horizon)
    assert ours["auc"].value == pytest.approx(cases @ is_right @ others / cases.sum() / others.sum())
    assert ours["brier"].value == pytest.approx(
        np.mean(cases * survival[:, 1] ** 2 + others * (1 - survival[:, 1]) ** 2)
    )


@given(seeds)
def test_a_weight_counts_as_so_many_copies_of_the_row(seed):
    x, times, events = drawn(seed, 60)
    weights = np.random.default_rng(seed).integers(1, 4, 60)
    rows = np.repeat(np.arange(60), weights)
    weighted, copied = Survival.of(times, events, weights), Survival.of(times[rows], events[rows])
    assert weighted.risk_sets.fit(x.T, weights, 1)[0] == pytest.approx(
        copied.risk_sets.fit(x[rows].T, copied.row_weights, 1)[0], abs=1e-4
    )
    assert weighted.concordance(x[:, 0]).value == pytest.approx(copied.concordance(x[rows, 0]).value)
    assert weighted.values[rows] == pytest.approx(copied.values)
    ours, theirs = weighted.figures_at(3, x[:, 0], x[:, 1] ** 2), copied.figures_at(3, x[rows, 0], x[rows, 1] ** 2)
    assert [figure.value for figure in ours.values()] == pytest.approx([figure.value for figure in theirs.values()])


def test_the_concordances_influences_give_its_spread():
    figures = [Survival.of(times, events).concordance(x[:, 0]) for x, times, events in map(drawn, range(300))]
    spread = np.std([figure.value for figure in figures])
    assert np.mean([np.linalg.norm(figure.influence) for figure in figures]) == pytest.approx(spread, rel=0.12)


def test_a_shuffles_z_score_is_standard():
    x, times, events = drawn(0)
    target, random, blind = Survival.of(times, events), np.random.default_rng(0), (np.zeros(120), None)
    scores = [target.z_score([(random.normal(size=120), None)], [blind]) for _ in range(400)]
    assert (np.mean(scores), np.std(scores)) == pytest.approx((0, 1), abs=0.12)
    assert target.z_score([(x[:, 0], None)], [blind]) > 3
