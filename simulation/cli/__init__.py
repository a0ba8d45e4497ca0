"""The `vowelstream` command."""
