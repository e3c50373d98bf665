"""A linear support vector machine."""
