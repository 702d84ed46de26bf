"""What goes wrong that a user can put right."""


class CounterfoilError(Exception):
    """A mistake in a file, an argument or a setting. The message names it and the remedy."""


class CounterfoilWarning(UserWarning):
    """Something that the user should know about a result."""


class CutWarning(CounterfoilWarning):
    """Some samples reached the length limit before their end."""


def lacks_memory(error: Exception) -> bool:
    """PyTorch has no class of its own for this on a CPU."""
    phrases = "out of memory", "can't allocate memory"
    return isinstance(error, MemoryError) or any(phrase in str(error) for phrase in phrases)
