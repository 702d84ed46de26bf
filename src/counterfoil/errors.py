"""The error that a user can put right."""


class CounterfoilError(Exception):
    """A mistake in a file, an argument or a setting. The message names it and the remedy."""
