"""The errors that rueless raises on purpose."""


class RuelessError(Exception):
    """Base of every error that rueless explains. ``code`` is its name in JSON output."""

    code = "failed"


class InputError(RuelessError, ValueError):
    """A file, argument, cost or label was refused. Nothing has changed."""

    code = "bad_input"


class ConflictError(InputError):
    """An answer was changed elsewhere since its sender saw it. ``held`` is the value that stands, at ``revision``."""

    def __init__(self, message: str, held: object = None, revision: int = 0) -> None:
        super().__init__(message)
        self.held, self.revision = held, revision


class LabellerError(RuelessError):
    """A program that labels rows failed, or gave an answer that was refused. Its earlier answers are stored."""

    code = "labeller_failed"


class SolverError(RuelessError, RuntimeError):
    """The solver raised, or its answer was no solution. The learner is as it was."""

    code = "solver_failed"


class StorageError(RuelessError):
    """A run's file could not be read or written. What it held before is as it was."""

    code = "disk_failed"


class LockedError(StorageError):
    code = "locked"


class ClusterError(RuelessError):
    code = "cluster_failed"


class RuelessWarning(UserWarning):
    """The run goes on, but something about the data deserves a look."""


class BuiltInSolverError(RuelessError):
    """Raised within one of our own solvers, with a message that needs no wrapping."""


class UnsolvableError(BuiltInSolverError, InputError):
    code = InputError.code


class NoAnswerError(BuiltInSolverError, SolverError):
    code = SolverError.code


class AskedOtherwiseError(InputError):
    """A round is asked again, with other inputs than it was decided on."""
