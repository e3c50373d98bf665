"""Choosing features for the user's own estimator: the islands nominate, and its cross-validated loss decides."""
