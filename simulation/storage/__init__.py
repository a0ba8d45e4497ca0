"""What is kept of a run: its `manifest` and `records`, in a `store` that an `archive` reads."""
