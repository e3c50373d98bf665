"""Which features are real: score tests of lines, curves and products against a stepwise model's residuals."""
