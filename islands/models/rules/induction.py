"""An ordered list of short rules, by sequential covering with a beam search."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from islands.models.rules.discretisation import encode, learn_cuts
from islands.models.rules.settings import RuleSettings
from islands.models.training import Training
from islands.parallel import halting

AT_MOST, ABOVE, IS, MISSING = range(4)
_BEAM = 4
_MOST_RULES = 100
_EVIDENCE = 3.3  # nats of likelihood ratio that a rule must have: chi-squared at 1%


class Condition(NamedTuple):
    feature: int
    test: int
    value: float

    def holds(self, x: np.ndarray) -> np.ndarray:
        column = x[:, self.feature]
        if self.test == MISSING:
            return np.isnan(column)
        return (np.less_equal, np.greater, np.equal)[self.test](column, self.value)


def _rounded(cut: float, column: np.ndarray) -> float:
    """The number of fewest digits that is well inside the same gap between the column's values."""
    slack = min(cut - column[column <= cut].max(), column[column > cut].min() - cut) / 2
    return next(short for digits in range(1, 18) if abs((short := float(f"{cut:.{digits}g}")) - cut) <= slack)


class _Vocabulary:
    """The conditions that rules may use. Each is a run of one feature's codes, which are numbered throughout."""

    def __init__(self, training: Training, settings: RuleSettings) -> None:
        self.conditions: list[Condition] = []
        self.codes, self.count = np.empty(training.x.shape, np.int32), 0
        runs = []
        for feature, column in enumerate(training.x.T):
            cuts = learn_cuts(column, training.target.labels, feature in training.text, settings)
            codes, missing = encode(column, cuts), len(cuts) + 1
            tests = [(MISSING, 0.0, missing, missing + 1)]
            if feature in training.text:
                levels = np.unique(column[~np.isnan(column)])
                own = encode(levels, cuts).astype(int)
                alone = np.bincount(own)[own] == 1
                tests += [(IS, level, code, code + 1) for level, code in zip(levels[alone], own[alone], strict=True)]
            else:
                for code, cut in enumerate(cuts, 1):
                    shown = _rounded(cut, column)
                    tests += [(AT_MOST, shown, 0, code), (ABOVE, shown, code, missing)]
            self.conditions += [Condition(feature, test, value) for test, value, _, _ in tests]
            runs += [(self.count + start, self.count + stop) for _, _, start, stop in tests]
            self.codes[:, feature], self.count = codes.astype(np.int32) + self.count, self.count + missing + 1
        self.starts, self.stops = np.array(runs).T
        self.classes = training.target.count
        self.cells = (self.codes + 1) * self.classes + training.target.labels[:, None]

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """(conditions, classes): those of the rows that meet each."""
        cells = np.bincount(self.cells[rows].ravel(), minlength=(self.count + 1) * self.classes)
        running = cells.reshape(-1, self.classes).cumsum(axis=0)
        return running[self.stops] - running[self.starts]

    def meeting(self, rows: np.ndarray, condition: int) -> np.ndarray:
        codes = self.codes[rows, self.conditions[condition].feature]
        return rows[(codes >= self.starts[condition]) & (codes < self.stops[condition])]


def _evidence(counts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The log-likelihood ratio of each class's count against its share, the other classes taken together."""
    sizes = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    rest, shares = sizes - counts, np.clip(shares, 1e-12, 1 - 1e-12)
    return xlogy(counts, counts / sizes / shares) + xlogy(rest, rest / sizes / (1 - shares))


def _best_rule(
    words: _Vocabulary, labels: np.ndarray, rows: np.ndarray, settings: RuleSettings
) -> tuple[tuple[int, ...], np.ndarray]:
    """The conditions whose m-estimate of some class most exceeds its share among the rows, and the rows they cover."""
    shares, m = np.bincount(labels[rows], minlength=words.classes) / len(rows), np.sqrt(len(rows))
    best: tuple[float, tuple[int, ...], np.ndarray] = (0.0, (), rows[:0])
    beam = [(0.0, tuple[int, ...](), rows)]
    for length in range(settings.rule_length):
        offers = {}
        for _, rule, covered in beam:
            counts = words.counts(covered)
            sizes = counts.sum(axis=1, keepdims=True)
            lifts = ((counts + m * shares) / (sizes + m) - shares) / np.maximum(1 - shares, 1e-12)
            own = np.bincount(labels[covered], minlength=words.classes) / len(covered)
            # A further condition must itself be more than chance, given the others.
            is_sound = (_evidence(counts, shares) > _EVIDENCE) & (_evidence(counts, own) > _EVIDENCE / 4)
            scores, sound = lifts.max(axis=1), np.where(is_sound, lifts, 0).max(axis=1)
            scores[(sizes[:, 0] == 0) | (sizes[:, 0] == len(covered))] = -np.inf
            if sound.max() > best[0] * (1 + 0.01 * length):
                best = (sound.max(), (*rule, int(sound.argmax())), words.meeting(covered, int(sound.argmax())))
            scores[counts.max(axis=1) >= (1 - settings.beta) * sizes[:, 0]] = -np.inf  # precise enough already
            for condition in np.argsort(-scores, kind="stable")[:_BEAM].tolist():
                if np.isfinite(scores[condition]):
                    offers[frozenset((*rule, condition))] = (scores[condition], (*rule, condition), covered)
        chosen = sorted(offers.values(), key=lambda offer: -offer[0])[:_BEAM]
        beam = [(lift, rule, words.meeting(covered, rule[-1])) for lift, rule, covered in chosen]
    return best[1:]


def induce(training: Training, settings: RuleSettings) -> list[list[Condition]]:
    words, rows, rules = _Vocabulary(training, settings), np.arange(len(training.x)), list[list[Condition]]()
    while len(rules) < _MOST_RULES and np.ptp(training.target.labels[rows]) > 0:
        halting.check()
        rule, covered = _best_rule(words, training.target.labels, rows, settings)
        if not rule:
            break
        tightest = {words.conditions[index][:2]: words.conditions[index] for index in rule}
        rules.append(sorted(tightest.values()))
        rows = np.setdiff1d(rows, covered, assume_unique=True)
    return rules
