"""Telling the user why a call takes long, through the logger ``rueless``. The command line prints these notices."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger("rueless")

QUIET_SECONDS = 1.0


@contextmanager
def announced_if_slow(message: str, *, after: float = QUIET_SECONDS) -> Iterator[None]:
    """Log the message if the block is still running after so many seconds."""
    if not logger.isEnabledFor(logging.INFO):
        yield
        return
    timer = threading.Timer(after, logger.info, ["%s", message])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def progress_notices(description: str) -> Callable[[int, int], None]:
    """A function that takes the steps done and the steps in all, and logs the share done about once a second."""
    due = time.monotonic() + QUIET_SECONDS

    def note(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            logger.info("%s: %d%% of %s.", description, 100 * done // total, f"{total:,}")
            due = time.monotonic() + QUIET_SECONDS

    return note
