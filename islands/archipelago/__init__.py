"""The island model: the one epoch loop, an island's epoch, and migration."""
