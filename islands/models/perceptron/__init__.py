"""An averaged perceptron."""
