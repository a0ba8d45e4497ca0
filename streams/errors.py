"""The one exception that means a user can put things right."""


class InputError(ValueError):
    """A file, option or setting cannot be used. The message names the cause and the remedy."""
