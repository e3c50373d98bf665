"""A study: the plan of runs, the run of one fold, and its assessment on held-out rows."""
