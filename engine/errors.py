"""The errors that the engine raises on purpose."""

import reprlib


class InputError(ValueError):
    """A file, option or request cannot be used. The message says what was found and what was expected."""


class RunFailed(InputError):
    """A run cannot go on, though the fault is not the engine's. What it has done so far is sound."""


class Interrupted(Exception):
    """Raised by a `CancelCheck` to abandon work whose time is up or that nobody waits for."""


class OverBudget(Interrupted):
    """Raised to end a run that has used up its memory."""


def expect(name: str, value: object, kind: type) -> None:
    """Refuse a program's argument of the wrong type where it is given, and not deep inside a run."""
    if not isinstance(value, kind):
        raise InputError(f"{name} is {reprlib.repr(value)}: expected an instance of {kind.__name__}")
