"""A multi-objective particle swarm on a graph of features (KP-MObPSO)."""
