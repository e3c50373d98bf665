"""How much of a study is done. The costs are rough, and serve only the progress display and the time left."""

import numpy as np

from islands.study import baselines
from islands.study.state import StudyState

# Seconds on one core.
_CELL = 4e-8  # to prepare a cell of the table
_EPOCH = 0.005  # for an island's epoch at effort 1
_INNER_SPLITS = 3  # between the five of a small table and the one of a tall one
_MODEL, _MODEL_ROW = 0.1, 3e-5  # for a model, and for each of its rows


def share_done(state: StudyState) -> float:
    """Searches that are still going are taken to last as long as those that are over."""
    study, runs, settings, budget = state.study, state.runs, state.study.settings, state.study.settings.budget
    preparation, model = _CELL * study.table.values.size, _MODEL + _MODEL_ROW * len(study.target)
    epoch, models = _EPOCH * settings.islands.total * budget.effort, ("model", "islands", *baselines.NAMES)
    choice = _INNER_SPLITS * (preparation + epoch + 2 * model)
    ended = [run.search.epoch for run in runs if run.search.is_over(budget)]
    usual, is_waiting = sum(ended) / len(ended) if ended else budget.epochs, np.isnan(state.shuffled_gains)
    done, left = (preparation + epoch * usual + choice + model) * np.array([np.sum(~is_waiting), np.sum(is_waiting)])
    for number, run in enumerate(runs):
        epochs, fitted = run.search.epoch, sum(name in run.pieces for name in models)
        chosen = 1 if "choice" in run.pieces else len(run.inner_splits) / (settings.evaluate.inner_folds + 1)
        done += preparation * (epochs > 0) + epoch * epochs + choice * chosen + model * fitted
        if not run.is_finished:
            left += preparation * (epochs == 0) + epoch * (0 if run.search.is_over(budget) else max(usual - epochs, 1))
            left += choice * (1 - chosen) + model * max((len(models) - 1 if number else 1) - fitted, 0.1)
    return float(done / (done + left))
