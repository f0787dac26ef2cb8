"""Ending in good order."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def endings_interrupt() -> Iterator[None]:
    """Take a request to end as Ctrl-C, so that programs are stopped and temporary files removed."""
    with ExitStack() as stack:
        for ending in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
            if signal.getsignal(ending) == signal.SIG_DFL:
                stack.callback(signal.signal, ending, signal.signal(ending, signal.default_int_handler))
        yield
