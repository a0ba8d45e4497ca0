"""Cohorts over a grid of settings: a `plan` is `running` on some `workers`. docs/sweeps.md is the manual."""
