"""Reports and exports for the server. The command makes each in a process of its own, so that no ask or tell waits."""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import quote

from fastapi.responses import Response

from rueless.core.errors import InputError, RuelessError, StorageError
from rueless.runs.opening import open_live

if TYPE_CHECKING:
    from rueless.runs.run import AnyRun

_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "jsonl": "application/jsonl",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# Each may take as much memory as the server itself.
_one_at_a_time = threading.Lock()


def download(run: "AnyRun", command: str, suffix: str, flags: Sequence[str] = ()) -> Response:
    """The file is named after the run and the command, so that it cannot be taken for the user's own table."""
    with closing(open_live(run.path)) as stored:
        if stored.identity != run.identity:
            raise StorageError(f"{run.path} has been replaced by another run. Start the server again.")
    with _one_at_a_time, TemporaryDirectory() as folder:
        path = Path(folder) / f"{command}.{suffix}"
        line = [sys.executable, "-P", "-m", "rueless", command, "--json", f"--out={path}", *flags]
        done = subprocess.run(
            [*line, str(run.path.absolute())], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False
        )
        if done.returncode:
            message = json.loads(done.stdout)["error"]["message"] if done.stdout else f"The {command} was cut short."
            raise (InputError if done.returncode == 2 else RuelessError)(message)
        name = quote(f"{run.path.stem}-{path.name}", safe="", errors="replace")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return Response(path.read_bytes(), media_type=_TYPES[suffix], headers=headers)
