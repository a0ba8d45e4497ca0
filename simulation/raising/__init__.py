"""Raising infants: a `controller` paces a `cohort`, whose `feed` gives each `infant` its tokens."""
