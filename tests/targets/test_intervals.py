import numpy as np
import pytest
from scipy import stats

from islands.targets.intervals import HeldOut, held_out_interval, interval, p_value
from islands.targets.scores import mann_whitney, roc_area, share, stability


@pytest.mark.parametrize(("hits", "rows"), [(0, 7), (3, 10), (81, 263), (20, 20)])
def test_a_share_has_wilsons_interval(hits, rows):
    expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    assert interval(share(np.arange(rows) < hits, np.ones(rows))) == pytest.approx(expected, abs=1e-6)


def test_an_undefined_figure_has_no_interval():
    for figure in (share(np.zeros(3), np.zeros(3)), roc_area(np.ones(3, bool), np.arange(3))):
        assert np.isnan(interval(figure)).all()


@pytest.mark.parametrize("spread", [1, 2])
@pytest.mark.parametrize(
    ("cases", "others", "area"), [(50, 50, 0.7), (15, 60, 0.9), (12, 12, 0.97), (5, 200, 0.85), (10, 100, 0.95)]
)
def test_a_cohorts_roc_interval_covers_the_true_area(cases, others, area, spread):
    random, is_case = np.random.default_rng(0), np.arange(cases + others) < cases
    samples = random.normal(size=(600, len(is_case)))
    samples[:, is_case] = spread * samples[:, is_case] + stats.norm.ppf(area) * np.hypot(1, spread)
    low, high = np.array([interval(roc_area(is_case, scores)) for scores in samples]).T
    assert 0.93 <= np.mean((low <= area) & (area <= high)) <= 0.995


def test_a_perfect_split_still_has_an_interval():
    assert interval(roc_area(np.arange(30) >= 20, np.arange(30))) == pytest.approx((0.788, 1), abs=1e-3)


def studied(seed, shift, copies=1):
    """Five folds of 100 units, in which the 3 best of 40 features are summed. The first 3 are shifted for cases."""
    labels, folds = np.arange(100) % 2, np.arange(100) // 20
    x = np.random.default_rng(seed).normal(size=(100, 40)) + shift * np.outer(labels - 0.5, np.arange(40) < 3)

    def fitted(rows):
        gaps = (labels[rows] - 0.5) @ x[rows]
        return np.sign(gaps) * (abs(gaps) >= np.sort(abs(gaps))[-3])

    models = [fitted(folds != fold) for fold in range(5)]
    scores = np.sum(x * np.array(models)[folds], axis=1)
    rows = HeldOut(*(np.repeat(column, copies) for column in (labels, folds, np.arange(100))))
    truth = stats.norm.cdf(shift * fitted(folds >= 0)[:3].sum() / 6**0.5)
    agreement = stability([np.flatnonzero(model) for model in models], 40)
    return roc_area(rows.labels == 1, np.repeat(scores, copies)), rows, agreement, truth


@pytest.mark.parametrize(("shift", "widest"), [(0, 0.4), (0.5, 0.35), (1.2, 0.2)])
def test_the_held_out_interval_covers_the_model_of_all_rows(shift, widest):
    studies = [studied(seed, shift) for seed in range(200)]
    low, high = np.array([held_out_interval([area], [rows], agreed, False) for area, rows, agreed, _ in studies]).T
    truths = np.array([truth for *_, truth in studies])
    assert np.mean((low <= truths) & (truths <= high)) >= 0.9
    assert np.mean(high - low) < widest


def p_of(area, rows):
    return p_value(mann_whitney(area.value, np.bincount(rows.labels), 1), rows)


def test_the_p_value_is_seldom_small_by_chance_and_mostly_with_a_signal():
    def share_found(shift):
        studies = (studied(seed, shift) for seed in range(300))
        return np.mean([p_of(area, rows) < 0.05 for area, rows, *_ in studies])

    assert share_found(0) <= 0.07
    assert share_found(0.9) > 0.9


def test_copies_of_a_row_and_repeats_of_the_folds_add_nothing():
    (area, rows, agreed, _), (copied, groups, *_) = studied(0, 0.7), studied(0, 0.7, copies=6)
    expected = held_out_interval([area], [rows], agreed, False)
    assert held_out_interval([copied], [groups], agreed, False) == pytest.approx(expected)
    assert held_out_interval([area] * 3, [rows] * 3, agreed, False) == pytest.approx(expected)
    assert p_of(copied, groups) == pytest.approx(p_of(area, rows), rel=0.1)


def test_a_loss_mirrors_a_merit():
    rows, is_right = studied(0, 0)[1], np.arange(100) % 7 > 0
    low, high = held_out_interval([share(is_right, np.ones(100))], [rows], 0.5, False)
    assert held_out_interval([share(~is_right, np.ones(100))], [rows], 0.5, True) == pytest.approx((1 - high, 1 - low))


def test_folds_that_gave_the_base_rates_do_not_vouch_for_a_model():
    rows = studied(0, 0)[1]
    tied = [roc_area(rows.labels == 1, np.zeros(100))]
    assert held_out_interval(tied, [rows], 1, False)[1] < 0.55
    assert held_out_interval(tied, [rows], 1, False, blind=1)[1] > 0.65
