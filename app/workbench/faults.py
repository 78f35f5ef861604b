"""What becomes of an error in background work: a message on the page, and never a lost thread."""

import logging
from collections.abc import Callable

from ...engine.errors import InputError, Interrupted

_LOG = logging.getLogger(__name__)


def bug_report(error: Exception) -> str:
    """Log an unexpected error, and put it in words."""
    _LOG.error("unexpected error", exc_info=error)
    return f"zonoscope has a bug ({type(error).__name__}: {error}). Your work is intact."


def guarded(run: Callable[[], object], complain: Callable[[str], None]) -> bool:
    """Whether the work came to an end, good or bad, without being interrupted."""
    try:
        run()
    except Interrupted:
        return False
    except InputError as error:
        complain(str(error))
    except Exception as error:
        complain(bug_report(error))
    return True
