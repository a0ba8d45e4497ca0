"""Synthetic languages: their description, their files, and the tokens drawn from them."""
