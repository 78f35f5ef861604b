"""What becomes of an error in background work: a message on the page, and never a lost thread."""

import logging
from collections.abc import Callable

from ...engine.errors import InputError, Interrupted, OverBudget
from ...engine.threads import one_thread
from ..quotas.turns import current_share

_LOG = logging.getLogger(__name__)


def bug_report(error: Exception) -> str:
    """Log an unexpected error, and put it in words. A visitor is not told what it says of the server."""
    _LOG.error("unexpected error", exc_info=error)
    cause = "the teacher's terminal has the details" if current_share() else error
    return f"zonoscope has a bug ({type(error).__name__}: {cause}). Your work is intact."


@one_thread()
def guarded(run: Callable[[], object], complain: Callable[[str], None]) -> bool:
    """Whether the work came to an end, good or bad, without being interrupted."""
    try:
        run()
    except OverBudget as limit:
        complain(f"The work has stopped: {limit}.")
    except Interrupted:
        return False
    except InputError as error:
        complain(str(error))
    except Exception as error:
        complain(bug_report(error))
    return True
