"""What goes wrong that a user can put right."""


class CounterfoilError(Exception):
    """A mistake in a file, an argument or a setting. The message names it and the remedy."""


class CounterfoilWarning(UserWarning):
    """Something that the user should know about a result."""
