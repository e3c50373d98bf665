"""The user's own scikit-learn estimator as a model: what it is given, how it is fitted, and how it is stored."""
