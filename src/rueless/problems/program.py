"""The user's own solver, as a program in any language."""

import json
import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from rueless.core.arrays import Floats
from rueless.core.checks import LARGEST_NUMBER, positive_number
from rueless.core.errors import InputError, NoAnswerError
from rueless.core.wording import counted, quoted
from rueless.decide.solving.oracle import Oracle, Solution
from rueless.decide.solving.variant import FlexibleSolver, Posed, Variant, forecast_for, prohibitive, request_for
from rueless.decide.widening import new_names, renamed
from rueless.problems.child_process import ChildProcess, NoReply
from rueless.problems.problem import Problem

_PROTOCOL = 1


class Program(Problem):
    """A program that reads and writes one JSON object a line. Use it in a ``with`` block, which ends the process.

    It starts at the first call, with no shell, and is sent ``{"protocol": 1, "items": [...], "sense": "min"}``.
    To each ``{"weights": [...]}`` it answers ``{"vector": [...]}``, with ``"answer"`` and ``"ratio"`` if it likes,
    or ``{"error": "..."}``. A round with a request or closed items also sends ``"request"``, and with
    ``takes_forecast`` every call has ``"forecast"``.
    After a crash, a hang or a malformed line, the next call starts it afresh.

    Args:
        command: The program and its arguments, as a list or as one line with a POSIX shell's quoting.
        time_limit: Seconds for one call; for the first, the program's start included.

    The other arguments are those of `Oracle`.
    """

    def __init__(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        items: Iterable[object],
        ratio: float | None = None,
        sense: str = "min",
        domain: str = "nonnegative",
        radius: float | None = None,
        time_limit: float = 60.0,
        takes_forecast: bool = False,
    ) -> None:
        try:
            self._arguments = (
                shlex.split(command) if isinstance(command, str) else [os.fspath(word) for word in command]
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"The solver command {quoted(command)} cannot be split into words: {error}.") from error
        if not self._arguments:
            raise InputError("The solver command is empty. Name a program, as 'node solver.js'.")
        self._label(items)
        self.ratio, self.sense, self.domain, self.radius = ratio, sense, domain, radius
        self._time_limit = positive_number("time_limit", time_limit)
        self._takes_forecast = takes_forecast
        self._process: ChildProcess | None = None
        self._introduced = self.items
        self.oracle()

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a process of its own."""
        return {**vars(self), "_process": None}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the process, and any that it started."""
        process, self._process = self._process, None
        if process is not None:
            process.close()

    def oracle(self) -> Oracle:
        oracle = super().oracle()
        oracle.solve, oracle.takes_forecast = _ProgramSolver(self, self._answer), self._takes_forecast
        return oracle

    def _solve(self, weights: Floats) -> Solution:
        more = {"forecast": weights.tolist()} if self._takes_forecast else {}
        return self._answer(self.items, {"weights": weights.tolist(), **more})

    def _answer(self, items: tuple[str, ...], call: dict[str, Any]) -> Solution:
        if items != self._introduced:
            # Only a new process can be told of new items.
            self.close()
            self._introduced = items
        process = self._process or self._started()
        try:
            if extra := process.unasked():
                raise NoReply(f"wrote {_shown(extra)} unasked. Write one line a call, and all else to standard error")
            process.send(json.dumps(call).encode())
            reply = self._parsed(process.reply(self._time_limit))
        except NoReply as silence:
            self.close()
            raise self._failure(str(silence), process) from None
        except BaseException:
            # Its answer would be taken for the next call's.
            self.close()
            raise
        if reply.get("error") is not None:
            raise self._failure(f"reported an error: {str(reply['error'])[:1000].removesuffix('.')}", process)
        return Solution(reply["vector"], answer=reply.get("answer"), ratio=reply.get("ratio"))

    def _started(self) -> ChildProcess:
        try:
            self._process = process = ChildProcess(self._arguments, 10_000_000 + 200 * len(self._introduced))
        except (OSError, ValueError) as error:
            raise NoAnswerError(
                f"The program {quoted(self._arguments[0])} cannot be started: {getattr(error, 'strerror', error)}. "
                "No shell is used, so give a path such as ./solver, or its interpreter first, as 'node solver.js'."
            ) from error
        process.send(json.dumps({"protocol": _PROTOCOL, "items": self._introduced, "sense": self.sense}).encode())
        return process

    def _parsed(self, line: bytes) -> dict[str, Any]:
        try:
            reply = json.loads(line)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict) or ("vector" not in reply and reply.get("error") is None):
            raise NoReply(
                f'wrote {_shown(line)}, which is not JSON with "vector" or "error". Answer only the lines with '
                "weights, each on one line, and write all else to standard error"
            )
        vector, count = reply.get("vector"), len(self._introduced)
        if reply.get("error") is None and not (
            isinstance(vector, list) and len(vector) == count and all(map(_is_amount, vector))
        ):
            got = f"of {counted(len(vector), 'value')}, " if isinstance(vector, list) else ""
            raise NoReply(
                f"gave a vector {got}{quoted(json.dumps(vector))}. It must hold {count:,} finite numbers, one an item"
            )
        return reply

    def _failure(self, what: str, process: ChildProcess) -> NoAnswerError:
        said = f" Its last words: {words}" if (words := process.last_words()) else ""
        return NoAnswerError(f"The solver {quoted(shlex.join(self._arguments))} {what}.{said}")


class _ProgramSolver(FlexibleSolver):
    """A `Program` as its oracle holds it. It may ignore the request, so closed items also get a prohibitive weight."""

    def __init__(self, program: Program, answer: Callable[[tuple[str, ...], dict[str, Any]], Solution]) -> None:
        self.problem, self._answer, self.__qualname__ = program, answer, "Program"

    def __call__(self, weights: Floats) -> Solution:
        return self._answer(self.problem.items, {"weights": weights.tolist()})

    def posed(self, oracle: Oracle, variant: Variant) -> Posed:
        def solve(weights: Floats) -> Solution:
            request = request_for(oracle, variant)
            more = {"forecast": forecast_for(oracle, variant, weights).tolist()} if oracle.takes_forecast else {}
            weights = prohibitive(oracle, variant, weights) if "closed" in request else weights
            call = {"weights": weights.tolist(), **more} | ({"request": request} if request else {})
            return self._answer(oracle.items or self.problem.items, call)

        return Posed(solve, dim=oracle.dim, ratio=oracle.ratio, radius=oracle.radius)

    def with_items(self, oracle: Oracle, items: Any) -> Oracle:
        return renamed(oracle, new_names(oracle, items))


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) <= LARGEST_NUMBER


def _shown(line: bytes) -> str:
    return quoted(line[:200].decode(errors="replace").strip())
