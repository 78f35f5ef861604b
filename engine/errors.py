"""The errors that the engine raises on purpose."""


class InputError(ValueError):
    """A file, option or request cannot be used. The message says what was found and what was expected."""


class Interrupted(Exception):
    """Raised from a checkpoint to abandon work whose time is up or that nobody waits for."""


class OverBudget(Interrupted):
    """Raised to end a run that has used up its memory."""
