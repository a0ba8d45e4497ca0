"""Endless seeded streams that can be read from any position, for languages and corpora alike."""
