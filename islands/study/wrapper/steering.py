"""Islands that search for the user's estimator, on a forecast of its loss that is learnt from its verdicts so far.

The forecast is a Bayesian linear regression. Its terms are the loss of a linear model, the loss of an ELM, the
features' places in the consensus, and an effect for each feature. Each island draws its own weights from the posterior
(Thompson sampling), so the islands differ most where the verdicts say least.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from islands.archipelago.loop import SearchState, epochs_of
from islands.archipelago.roster import roster
from islands.compiled.randomness import derive
from islands.methods.elm.layer import COSINE, Network
from islands.methods.elm.objective import ElmObjective
from islands.methods.elm.shrinkage import tariff
from islands.methods.method import Search
from islands.search.genetic import evolve
from islands.search.objective import Objective
from islands.search.settings import GeneticSettings
from islands.search.subsets import nearest, pack, unpack

Subset = tuple[int, ...]
ISLANDS = 4  # in a steered epoch; each nominates one subset
_EPOCH_SHARE = 0.5  # of a usual epoch's work; it starts from good subsets of one size
_ROWS = 2000
_HIDDEN, _GAIN, _RIDGE = 48, 1.2, 3.0  # as on a middling elm island
# The prior, in standard deviations among the judged subsets: each of the three terms has about a third of the say, give
# or take as much again, and the features' own effects together may explain a quarter of the variance.
_SAY, _DOUBT, _EFFECTS = 0.3, 0.4, 0.5
_LEAST_SPREADS = (0.02, 0.02, 0.1)  # of the terms, so that one in which the judged subsets agree gets no huge weight
_MISFIT = 0.05  # the share of the variance that no such regression explains, even without noise


class Weights(NamedTuple):
    losses: np.ndarray  # of the logs of the linear model's loss and of the ELM's
    features: np.ndarray
    effects: np.ndarray  # of those features


def _alone(linear: float, curved: float) -> Weights:
    return Weights(np.array([linear, curved]), np.empty(0, int), np.empty(0))


FIRST_WEIGHTS = [_alone(10, 0), _alone(0, 10), _alone(5, 5)]  # before there is any verdict


class _Forecast(Objective):
    def __init__(self, search: Search, weights: Weights) -> None:
        problem, seed = search.problem, derive(search.settings.seed, search.fold, "forecast") >> 1
        shrinkage, rows = search.settings.section("elm").shrinkage, len(problem.target)
        charges = tuple(tariff(problem, search.space, shrinkage).values())
        networks = (Network(seed, COSINE, hidden, _GAIN, _RIDGE, True, 1) for hidden in (0, _HIDDEN))
        self._models = [ElmObjective(problem, range(min(rows, _ROWS)), own, tariff=charges) for own in networks]
        self._weights, self._effects = weights.losses, np.zeros(len(problem.relevance) + 1)  # the last is for padding
        self._effects[weights.features] = weights.effects

    def log_losses(self, subsets: np.ndarray) -> np.ndarray:
        losses = np.column_stack([model(subsets) for model in self._models])
        self.work = sum(model.work for model in self._models)
        return np.log(np.clip(losses, 1e-3, 1e3))

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        """Only the order matters, but a genetic search needs losses above 0."""
        return np.exp((self.log_losses(subsets) @ self._weights + self._effects[subsets].sum(axis=1)) / 10)


def _noise(losses: np.ndarray) -> float:
    """The variance of a subset's mean loss, beyond what the splits do to all subsets alike."""
    (subsets, splits), rest = losses.shape, losses - losses.mean(axis=1, keepdims=True)
    return float(np.sum((rest - rest.mean(axis=0)) ** 2) / max((subsets - 1) * (splits - 1), 1) / splits)


def learn(
    search: Search, ranking: list[int], subsets: list[Subset], losses: np.ndarray
) -> tuple[Subset, list[Weights]]:
    """From the estimator's losses, (subsets, splits): the best subset, and the weights for each island's next epoch.

    The best is that of the lowest forecast, which pools the verdicts on similar subsets and so heeds luck less.
    """
    features = np.array(list(dict.fromkeys([*ranking, *np.concatenate(subsets)])))
    holds = np.array([np.isin(features, subset) for subset in subsets], float)
    size, is_judged = holds.sum(axis=1).mean(), holds.any(axis=0)
    places = np.log(np.minimum(np.arange(1, len(features) + 1) / (len(ranking) + 1), 1)) / size
    terms = np.column_stack([_Forecast(search, _alone(0, 0)).log_losses(pack(subsets, search.space)), holds @ places])
    scales = np.maximum(terms.std(axis=0), _LEAST_SPREADS)
    x, y = np.column_stack([terms / scales, holds[:, is_judged]]), losses.mean(axis=1)
    unit = y.std() or 1.0
    x, y, noise = x - x.mean(axis=0), (y - y.mean()) / unit, _noise(losses / unit) + _MISFIT
    is_term = np.arange(x.shape[1]) < len(scales)
    prior, doubts = np.where(is_term, _SAY, 0), np.where(is_term, _DOUBT, _EFFECTS / np.sqrt(size))
    covariance = np.linalg.inv(x.T @ x / noise + np.diag(doubts**-2))
    mean = prior + covariance @ x.T @ (y - x @ prior) / noise
    random, weights = np.random.default_rng(derive(search.settings.seed, search.fold, len(subsets), "weights")), []
    for drawn in random.multivariate_normal(mean, covariance, ISLANDS, method="cholesky"):
        says = np.maximum(drawn[is_term], 0) / scales
        effects = says[2] * places
        effects[is_judged] += drawn[~is_term]
        weights.append(Weights(says[:2], features, effects))
    return subsets[int(np.argmin(x @ mean))], weights


def nominees(search: Search, weights: Weights, starts: list[Subset], island: int) -> list[Subset]:
    """An island's epoch of the genetic search, from these subsets on. Its best come first."""
    islands = roster(search.settings, derive(search.fold, "steered", len(starts), island), 1)[:1]
    epoch = epochs_of(search, islands, SearchState(), [[]])[0]
    population = nearest(search.space, pack(starts, search.space), epoch.random)
    epoch = replace(epoch, state={"population": population}, pressure=0.0, work=epoch.work * _EPOCH_SHARE)
    return list(map(unpack, evolve(_Forecast(search, weights), search.space, epoch, GeneticSettings()).elites))
