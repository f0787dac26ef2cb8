"""``rueless serve``."""

import os
import signal
import socket
import sys
from argparse import Namespace
from contextlib import suppress
from importlib.util import find_spec

from rueless.cli.output import CommandOutput, Section
from rueless.cli.runs import opened
from rueless.core.checks import whole_number
from rueless.core.errors import InputError, RuelessError

_SHORTEST_TOKEN = 16


def serve(options: Namespace) -> CommandOutput:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise RuelessError("Serving needs FastAPI and uvicorn. Install rueless with its extra 'serve'.")
    import uvicorn

    from rueless.web.app import app_for
    from rueless.web.guard import is_loopback

    token = options.token or os.environ.get("RUELESS_TOKEN") or None
    if (options.allow_host or not is_loopback(options.host)) and len(token or "") < _SHORTEST_TOKEN:
        raise InputError(
            f"Beyond loopback, anyone could read and change the run. Set RUELESS_TOKEN to a secret of at least "
            f"{_SHORTEST_TOKEN} characters."
        )
    address = options.host, whole_number("--port", options.port, least=0, most=65_535)
    with opened(options) as run:
        try:
            listener = socket.create_server(address, family=socket.AF_INET6 if ":" in options.host else socket.AF_INET)
        except OSError as error:
            raise RuelessError(
                f"Cannot listen on {options.host}: {error.strerror}. Try another --port or --host."
            ) from error
        # Replies are small, and would otherwise wait for the client's delayed acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://{f'[{options.host}]' if ':' in options.host else options.host}:{listener.getsockname()[1]}/"
        print(f"Serving {options.run} at {url} until you press Ctrl-C.", file=sys.stderr, flush=True)
        flags = {"solver": options.solver, "solver-command": options.solver_command, "time-limit": options.time_limit}
        solver_flags = [f"--{name}={value}" for name, value in flags.items() if value is not None]
        app = app_for(run, token=token, hosts=[options.host, *options.allow_host], solver_flags=solver_flags)
        # uvicorn raises this again once it has stopped, which must leave time to close the file.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with listener, suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning", proxy_headers=False)).run([listener])
    return CommandOutput({"url": url}, [Section(f"Stopped. {options.run} holds all that was told.")])
