"""Running one command, and turning every failure into a message and an exit status."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from rueless.cli.arguments import parse
from rueless.cli.output import CommandOutput, printed_notices, prints_to_stderr, show, show_error
from rueless.core.errors import InputError, RuelessError


def run(arguments: Sequence[str], as_json: bool) -> int:
    try:
        options = parse(arguments)
        module, function = options.command.split(":")
        with prints_to_stderr(), printed_notices():
            report: CommandOutput = getattr(import_module(f"rueless.cli.{module}"), function)(options)
        show(report, as_json)
    except RuelessError as error:
        show_error(error.code, str(error), as_json)
        return 2 if isinstance(error, InputError) else 1
    except BrokenPipeError:
        # The reader has gone. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        show_error("disk_failed", f"{error.strerror or error}. Check the space and the permissions.", as_json)
        return 1
    except MemoryError:
        show_error("out_of_memory", "The machine ran out of memory. Split the input.", as_json)
        return 1
    return report.exit_status
