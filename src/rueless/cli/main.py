"""The command line's entry point. It imports next to nothing, so that Ctrl-C is handled from the first moment."""

import sys

# Importing this name from typing would take a few milliseconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def main(arguments: "Sequence[str] | None" = None) -> int:
    """Returns 0, 2 for bad input, 1 for any other failure, 3 for an alert under --check, or 130 if interrupted."""
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    as_json = "--json" in arguments
    notice = '{"error": {"code": "interrupted", "message": "Interrupted."}}' if as_json else "rueless: Interrupted."
    try:
        from rueless.cli.signals import prompt_interrupts

        with prompt_interrupts(notice, 1 if as_json else 2):
            from rueless.cli.dispatch import run

            return run(arguments, as_json)
    except KeyboardInterrupt:
        print(notice, file=sys.stdout if as_json else sys.stderr, flush=True)
        return 130
