"""Cox's model straight from its definition, with Breslow's handling of ties."""

import numpy as np
from scipy.optimize import brentq, minimize


def _at_risk(risks, times):
    return (times >= times[:, None]) @ np.exp(risks)


def loss_of(risks, times, events):
    return np.sum((np.log(_at_risk(risks, times)) - risks)[events])


def coefficients_of(x, times, events, ridge=0):
    return minimize(lambda own: loss_of(x @ own, times, events) + ridge * own @ own / 2, np.zeros(x.shape[1])).x


def survival_of(risks, times, events, at):
    """(rows, the times in `at`), with Kalbfleisch and Prentice's baseline."""
    ratios, steps = np.exp(risks), np.unique(times[events & (times <= at.max())])

    def excess(survival, time):
        own = ratios[events & (times == time)]
        return np.sum(own / (1 - survival**own)) - ratios[times >= time].sum()

    chances = np.array([brentq(excess, 0, 1 - 1e-9, (time,)) for time in steps])
    return np.array([chances[steps <= time].prod() for time in at]) ** ratios[:, None]
