"""What is predicted. A target owns the outcome, its weights, its loss and its metrics."""
