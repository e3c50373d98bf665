"""A genetic search on a perceptron's accuracy against cost (the hybrid GA)."""
