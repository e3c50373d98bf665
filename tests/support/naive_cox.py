"""Cox's model straight from its definition, with Breslow's handling of ties."""

import numpy as np
from scipy.optimize import minimize


def _at_risk(risks, times):
    return (times >= times[:, None]) @ np.exp(risks)


def loss_of(risks, times, events):
    return np.sum((np.log(_at_risk(risks, times)) - risks)[events])


def coefficients_of(x, times, events, ridge=0):
    return minimize(lambda own: loss_of(x @ own, times, events) + ridge * own @ own / 2, np.zeros(x.shape[1])).x


def survival_of(risks, times, events, at):
    """(rows, the times in `at`)."""
    return np.exp(-np.outer(np.exp(risks), (times <= at[:, None]) @ (events / _at_risk(risks, times))))
