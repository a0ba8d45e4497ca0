"""Compiled arithmetic. `state` names the arrays, `engine` is the loop, and the rest do one job each."""
