"""A logistic model that can be printed as an equation."""
