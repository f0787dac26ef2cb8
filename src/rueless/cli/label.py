"""``rueless label``, in which a program answers a run's asks."""

import json
import queue
import shlex
import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rueless.cli.output import CommandOutput, gathered_warnings, progress_bar
from rueless.cli.signals import endings_interrupt
from rueless.cli.solvers import imported
from rueless.core.checks import positive_number, whole_number
from rueless.core.errors import InputError, LabellerError
from rueless.core.wording import counted, quoted
from rueless.problems.child_process import ChildProcess, NoReply
from rueless.runs.opening import open_live
from rueless.runs.run import for_labels
from rueless.runs.views import PROGRAM, Answer, Proposal

if TYPE_CHECKING:
    from rueless.runs.ordering.run import OrderingRun

_LONGEST_LINE, _LONGEST_NAME = 1_000_000, 150
# Without a terminal, a line of progress is written for every so many rows.
_REPORT_EVERY = 100

# Gives a proposal's label, or None to pass it over. It raises `NoReply` if it cannot.
_Labeller = Callable[[Proposal], Any]


@endings_interrupt()
def label(options: Namespace) -> CommandOutput:
    seconds = positive_number("--time-limit", options.time_limit)
    most = sys.maxsize if options.count is None else whole_number("--count", options.count, least=1)
    by = PROGRAM + " ".join((options.labeller or options.labeller_command).split())[:_LONGEST_NAME].strip()
    labelling = (
        _function(options.labeller, seconds) if options.labeller else _program(options.labeller_command, seconds)
    )
    with gathered_warnings() as warned, closing(open_live(options.run)) as opened:
        with labelling as labeller:
            stored, skipped = _work_through(run := for_labels(opened), labeller, by, most)
        notes = [f"It passed over {counted(skipped, 'row')}, which other labellers can have."] if skipped else []
        if stored + skipped < most and run.labels_to_come():
            notes.append("The rows that are left need another labeller, since none is given a row twice.")
        notes += [*warned, *filter(None, [run.stopping_note()])]
    heading = f"{options.run}: stored {counted(stored, 'answer')} by {quoted(by)}."
    return CommandOutput.of(heading, notes, stored=stored, skipped=skipped)


def _work_through(run: "OrderingRun", labeller: _Labeller, by: str, most: int) -> tuple[int, int]:
    """Each answer is stored as it comes. What the labeller held when it was last stopped comes first."""
    held, stored, skipped = [each for each in run.pending() if each.by == by], 0, 0
    with progress_bar("Labelling") as progress:
        while stored + skipped < most and (held := held or run.ask(1, by=by)):
            proposal = held.pop(0)
            try:
                if (value := labeller(proposal)) is None:
                    run.skip(proposal)
                else:
                    run.tell(
                        [Answer(value=run.typed_value(value) if isinstance(value, str) else value, proposal=proposal)]
                    )
            except (NoReply, InputError) as error:
                what = f"gave an answer that is refused: {error}" if isinstance(error, InputError) else str(error)
                raise LabellerError(
                    f"On {proposal.id}, the labeller {what.removesuffix('.')}. Its earlier answers are stored, and "
                    "the same command goes on from there."
                ) from error
            stored, skipped = stored + (value is not None), skipped + (value is None)
            if (done := stored + skipped) % 10 == 1:
                progress(done, min(done + run.labels_to_come(), most))
            if not done % _REPORT_EVERY and not sys.stderr.isatty():
                print(f"{done:,} rows done, and about {run.labels_to_come():,} to come.", file=sys.stderr)
    return stored, skipped


@contextmanager
def _function(name: str, seconds: float) -> Iterator[_Labeller]:
    function: Callable[[Any], Any]

    def call(proposal: Proposal, replies: "queue.SimpleQueue[tuple[Any, BaseException | None]]") -> None:
        try:
            replies.put((function(proposal.values), None))
        except BaseException as error:
            replies.put((None, error))

    def labeller(proposal: Proposal) -> Any:
        # A thread that hangs cannot be stopped, but one that is a daemon ends with the command.
        replies = queue.SimpleQueue[tuple[Any, BaseException | None]]()
        threading.Thread(target=call, args=(proposal, replies), daemon=True).start()
        try:
            value, error = replies.get(timeout=seconds)
        except queue.Empty:
            raise NoReply(f"gave no answer in {seconds:g} s. If it needs longer, raise --time-limit") from None
        if error is not None:
            raise NoReply(f"raised {type(error).__name__}: {error}") from error
        return value

    with redirect_stdout(sys.stderr):
        function = imported(name, Path.cwd(), "labeller")
        yield labeller


@contextmanager
def _program(command: str, seconds: float) -> Iterator[_Labeller]:
    def labeller(proposal: Proposal) -> Any:
        try:
            if extra := process.unasked():
                raise NoReply(f"wrote {quoted(extra.decode(errors='replace'))} unasked. Write one line a row")
            process.send(json.dumps({"id": proposal.id, "key": proposal.key, "values": proposal.values}).encode())
            return _label_in(process.reply(seconds))
        except NoReply as silence:
            process.close()
            said = f". Its last words: {words}" if (words := process.last_words()) else ""
            raise NoReply(f"{silence}{said}") from None

    try:
        process = ChildProcess(shlex.split(command) or [""], _LONGEST_LINE)
    except (OSError, ValueError) as error:
        raise InputError(f"The program {quoted(command)} cannot be started: {error}. No shell is used.") from error
    with closing(process):
        yield labeller


def _label_in(line: bytes) -> Any:
    try:
        reply = json.loads(line)
    except (ValueError, RecursionError):
        reply = None
    if isinstance(reply, dict) and reply.get("error") is not None:
        raise NoReply(f"reported an error: {str(reply['error'])[:1000]}")
    if not isinstance(reply, dict) or "label" not in reply:
        wrote = quoted(line.decode(errors="replace").strip())
        raise NoReply(f'wrote {wrote}, which is not JSON with "label" or "error". Write all else to standard error')
    return reply["label"]
