"""A genetic search on an extreme learning machine's cross-validated loss (IPE-ELM)."""
