"""Genetic parallel programming, whose programs' inputs are the subsets."""
