"""Ending in good order, and promptly."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

# How long compiled code may keep Python from seeing Ctrl-C.
_GRACE_SECONDS = 1.0


@contextmanager
def endings_interrupt() -> Iterator[None]:
    """Take a request to end as Ctrl-C, so that programs are stopped and temporary files removed."""
    with ExitStack() as stack:
        for ending in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
            if signal.getsignal(ending) == signal.SIG_DFL:
                stack.callback(signal.signal, ending, signal.signal(ending, signal.default_int_handler))
        yield


@contextmanager
def prompt_interrupts(notice: str, descriptor: int) -> Iterator[None]:
    """Make Ctrl-C raise KeyboardInterrupt or, where that cannot get through, write the notice and exit with 130.

    Python raises it only between its own instructions, so not during a long call of a solver or a compiled loop. A
    callback from C swallows it, and an extension module that is being imported turns it into another error.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    was_raised, usual_hook = threading.Event(), sys.unraisablehook

    def interrupt(*_: object) -> NoReturn:
        was_raised.set()
        raise KeyboardInterrupt

    def leave() -> NoReturn:
        try:
            os.write(output, f"{notice}\n".encode())
        finally:
            os._exit(130)

    def on_swallowed(unraisable: Any) -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            leave()
        usual_hook(unraisable)

    def watch() -> None:
        with reader:
            while number := reader.recv(1):
                # A server puts in a handler of its own, and takes its time.
                is_ours = number[0] == signal.SIGINT and signal.getsignal(signal.SIGINT) is interrupt
                if is_ours and not was_raised.wait(_GRACE_SECONDS):
                    leave()

    with ExitStack() as stack:
        # The command may point its standard output elsewhere.
        stack.callback(os.close, output := os.dup(descriptor))
        reader, writer = socket.socketpair()
        stack.enter_context(writer).setblocking(False)
        threading.Thread(target=watch, daemon=True).start()
        stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False))
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, interrupt))
        stack.callback(setattr, sys, "unraisablehook", usual_hook)
        sys.unraisablehook = on_swallowed
        try:
            yield
        except Exception as error:
            if was_raised.is_set():
                raise KeyboardInterrupt from error
            raise
