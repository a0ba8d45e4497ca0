"""Cohorts of simulated infants, their run folders and the command line."""
