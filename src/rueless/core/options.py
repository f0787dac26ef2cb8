"""A job's options as one record, from which Python's keywords, the flags and a run's stored setup are all made.

Nothing heavy is imported here, because the command line builds its help from these records.
"""

import inspect
from argparse import ArgumentTypeError
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar

from rueless.core.checks import one_of

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Option:
    """What there is to know about one option.

    Attributes:
        help: What it does, in sentences that suit both Python and the command line.
        check: Takes its name and its value, and returns the value to keep or raises `InputError`.
        parse: Turns the text of its flag into a value. An option whose default is true or false takes no text.
        metavar: What stands for that text in the command's help.
    """

    default: Any
    help: str
    check: Callable[[str, Any], Any] | None = None
    parse: Callable[[str], Any] = str
    metavar: str = "N"


def option(default: Any, help: str, **more: Any) -> Any:
    """A field of a record of options. ``more`` holds the other attributes of `Option`."""
    return field(default=default, metadata={"option": Option(default=default, help=help, **more)})


@dataclass(frozen=True, kw_only=True, eq=False)
class Options:
    """The base of each job's record. Every value is checked when the record is made."""

    def __post_init__(self) -> None:
        for name, each in self.table().items():
            if each.check is not None and (value := getattr(self, name)) is not each.default:
                object.__setattr__(self, name, each.check(name, value))

    @classmethod
    def table(cls, without: Collection[str] = ()) -> dict[str, Option]:
        return {
            each.name: each.metadata["option"] for each in fields(cls) if each.metadata and each.name not in without
        }

    @classmethod
    def of(cls, given: Mapping[str, Any], without: Collection[str] = (), *, beside: Collection[str] = ()) -> Self:
        """The record of a user's keywords. A name that is no option is refused, and so is one among ``without``.

        ``beside`` are the caller's other keywords, which the refusal may suggest.
        """
        for name in given:
            one_of("option", name, [*cls.table(without), *beside])
        return cls(**given)

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((name, getattr(self, name), each.default) for name, each in self.table().items())
        return {name: value for name, value, usual in values if type(value) is not type(usual) or value != usual}


def shows_options(record: type[Options], without: Collection[str] = ()) -> Callable[[_Function], _Function]:
    """Put the options that a class or a function takes as ``**options`` into its signature and its docstring."""

    def shown(function: Any) -> Any:
        signature, table = inspect.signature(function), record.table(without)
        *own, _ = signature.parameters.values()
        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [inspect.Parameter(name, keyword, default=each.default) for name, each in table.items()]
        function.__signature__ = signature.replace(parameters=[*own, *added])
        lines = [f"    {name}: {each.help}" for name, each in table.items()]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", *lines])
        return function

    return shown


def share_in(text: str) -> float:
    """A flag's share, which may be written as a percentage."""
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ArgumentTypeError(f"write it as 0.05 or as 5%, not {text!r}") from None
