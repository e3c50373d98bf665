"""The linear model of each task, which can be printed as an equation."""
