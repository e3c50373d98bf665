"""Cooperating subpopulations that look for rough-set reducts (CCAEMR)."""
