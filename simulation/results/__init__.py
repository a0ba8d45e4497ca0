"""A run read back: a `viewer` turns any archive into a `history` of tidy frames, with a `summary`."""
