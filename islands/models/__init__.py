"""What is fitted on the chosen features. A fitted model is plain arrays."""
