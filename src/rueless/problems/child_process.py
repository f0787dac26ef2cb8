"""A child process that answers each line with a line, and that leaves nothing running."""

import os
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

_GRACE_SECONDS = 1.0
_LAST_LINES = 15


class NoReply(Exception):
    """Says what the process did in place of answering."""


class ChildProcess:
    """A program to exchange lines with. Each pipe has its own thread, so that a full one cannot stall an answer."""

    def __init__(self, arguments: Sequence[str], longest_line: int) -> None:
        pipe = subprocess.PIPE
        self._child = child = subprocess.Popen(arguments, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        self._requests = queue.SimpleQueue[bytes | None]()
        self._replies = queue.SimpleQueue[bytes]()
        self._remarks = deque[bytes](maxlen=_LAST_LINES)
        self._threads = [
            threading.Thread(target=_send, args=(child.stdin, self._requests), daemon=True),
            threading.Thread(target=_receive, args=(child.stdout, self._replies, longest_line), daemon=True),
            threading.Thread(target=_overhear, args=(child.stderr, self._remarks), daemon=True),
        ]
        self.close = weakref.finalize(self, _end, child, self._requests, self._threads)
        for thread in self._threads:
            thread.start()

    def send(self, line: bytes) -> None:
        self._requests.put(line + b"\n")

    def unasked(self) -> bytes:
        """A line that waits although none is due, if there is one."""
        if self._replies.empty():
            return b""
        if not (line := self._replies.get()):
            self._replies.put(line)
        return line

    def reply(self, seconds: float) -> bytes:
        waited = 0.0
        while True:
            # Its own children may hold the pipe open after it has ended.
            has_ended = self._child.poll() is not None
            with suppress(queue.Empty):
                if line := self._replies.get(timeout=min(0.2, seconds)):
                    return line
                has_ended = True
            waited += 0.2
            if has_ended:
                raise NoReply(self._ending())
            if waited >= seconds:
                raise NoReply(
                    f"gave no answer in {seconds:g} s. See that it ends each answer with a newline and flushes it, "
                    "or raise --time-limit"
                )

    def last_words(self) -> str:
        return " | ".join(line.decode(errors="replace").strip() for line in list(self._remarks))

    def _ending(self) -> str:
        try:
            status = self._child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output without answering"
        how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"{how} before it answered"


def _send(pipe: IO[bytes], requests: "queue.SimpleQueue[bytes | None]") -> None:
    with suppress(OSError), pipe:
        for line in iter(requests.get, None):
            pipe.write(line)
            pipe.flush()


def _receive(pipe: IO[bytes], replies: "queue.SimpleQueue[bytes]", longest_line: int) -> None:
    with pipe:
        # Two waiting lines are already a fault, so a flood is not kept.
        while replies.qsize() < 3 and (line := pipe.readline(longest_line)):
            if line.strip():
                replies.put(line)
    replies.put(b"")


def _overhear(pipe: IO[bytes], remarks: deque[bytes]) -> None:
    with pipe:
        while line := pipe.readline(300):
            if line.strip():
                remarks.append(line)


def _end(
    child: "subprocess.Popen[bytes]", requests: "queue.SimpleQueue[bytes | None]", threads: list[threading.Thread]
) -> None:
    """Close its input, give it a moment, then end it and all that it started."""
    try:
        requests.put(None)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
    finally:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        child.wait()
    for thread in threads:
        if thread is not threading.current_thread():
            thread.join(_GRACE_SECONDS)
