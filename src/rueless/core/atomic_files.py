"""A hidden folder in which a file is made, so that it appears whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = ".rueless-draft-"


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Make a hidden folder in ``parent`` for the block. If the process is killed, the next draft there removes it."""
    clear_abandoned_drafts(parent)
    with ExitStack() as stack:
        while True:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=parent, prefix=_PREFIX)))
            with suppress(OSError):
                _lock(folder, stack, waits=True)
            # Another process may have cleared it before it was locked.
            if folder.exists():
                break
        yield folder


def clear_abandoned_drafts(parent: Path) -> None:
    """Remove the draft folders that no living process has locked."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError), ExitStack() as stack:
            _lock(folder, stack, waits=False)
            shutil.rmtree(folder)


def _lock(folder: Path, stack: ExitStack, *, waits: bool) -> None:
    """Mark a folder as in use. The system releases the lock when the process ends, however it ends."""
    if sys.platform == "win32":
        raise OSError("folders cannot be locked")
    import fcntl

    stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
    fcntl.flock(handle, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
