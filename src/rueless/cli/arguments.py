"""The commands and their flags. Nothing heavy is imported here, so that help comes at once."""

import re
from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NoReturn

from rueless import __version__
from rueless.core.catalogue import PLANNERS, POLICIES, PROBLEMS
from rueless.core.errors import InputError
from rueless.core.options import Option, Options
from rueless.decide import options as deciding
from rueless.decide.options import DecidingOptions
from rueless.order import options as ordering
from rueless.order.options import OrderingOptions

_INSTANCE = "TSPLIB, SteinLib, PACE, DIMACS, Gset, OR-Library, Pisinger, MPS, LP or a table; text may be gzipped"
_REPORT = "the .html page to write, with charts"
_TABLES = ".csv, .tsv, .jsonl, .parquet or .xlsx"
_POOL = "one row a case: CSV, TSV, JSONL, Parquet, xlsx or RIS"
_FEATURES = "what was known before each round: a round column, an item column if by item, and a column a feature"
_SOLUTION = 'items or stops, amounts as {"a": 2}, or an item,amount table'
_HISTORY_ROLES = "round, item, source, target, cost, amount or total; round=none if there is none"


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later flag shares it.
        super().__init__(allow_abbrev=False, **options)
        # argparse would take -1e-3 and -2,5 for flags.
        self._negative_number_matcher = re.compile(r"-[.,]?\d")
        self.add_argument("--json", action="store_true", default=SUPPRESS, help="print one JSON object")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


class _Once(Action):
    """Keeps a flag's value. A second, different one is refused, since only a replay compares several."""

    def __call__(self, parser: ArgumentParser, flags: Namespace, value: Any, flag: str | None = None) -> None:
        if vars(flags).setdefault("first_values", {}).setdefault(self.dest, value) != value:
            parser.error(f"give {flag} once")
        setattr(flags, self.dest, value)


def parse(arguments: Sequence[str]) -> Namespace:
    """``command`` in the result is ``module:function`` within this package."""
    parser = _Parser(prog="rueless", description="Repeated decisions that you will not regret.")
    parser.add_argument("--version", action="version", version=f"rueless {__version__}")
    jobs = parser.add_subparsers(required=True)
    demo = _command(jobs, "demo", "demo:run", "show each job on generated data")
    demo.add_argument("--out", metavar="FOLDER", help="only write that data, for the manual's worked examples")

    decide = _group(jobs, "decide", "commit to a solution before its costs are known")
    solve = _command(decide, "solve", "solve:run", "solve one instance, to check that it is read as you meant it")
    solve.add_argument("instance", metavar="INSTANCE", help=_INSTANCE)
    solve.add_argument("--tour", metavar="FILE", help="for tour: a TSPLIB tour whose length to show beside ours")
    solve.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same answer")
    _problem_flags(solve)
    _reading_flags(solve, "source, target, cost, item, set, element, value or size")
    replay = _command(decide, "replay", "decide:replay", "see what each policy would have cost on a history")
    replay.add_argument(
        "costs", nargs="+", metavar="COSTS", help="wide or long histories: CSV, TSV, JSONL, Parquet or xlsx"
    )
    replay.add_argument("--instance", metavar="FILE", help=f"the problem's file: {_INSTANCE}")
    replay.add_argument("--current", metavar="FILE", help="what you really played, shaped like the costs")
    replay.add_argument("--requests", metavar="FILE", help="each round's request: a round column, and a column a key")
    replay.add_argument("--report", metavar="FILE", help=_REPORT)
    replay.add_argument("--delay", type=int, default=0, metavar="N", help="tell each round N rounds late")
    _problem_flags(replay)
    _history_flags(replay)
    _option_flags(replay, "learning", DecidingOptions.table(without=[*deciding.NOT_OF_REPLAYS, "seed"]))
    _policies_flag(replay, f"{POLICIES} (default: auto, and the simple rules)")
    _sweep_flags(replay)
    _reading_flags(replay, _HISTORY_ROLES)
    start = _command(decide, "start", "start:decide", "begin a live run")
    start.add_argument("run", metavar="RUN", help="the file to make")
    start.add_argument(
        "--history", dest="costs", metavar="COSTS", help="past rounds to learn from; they name the items"
    )
    start.add_argument("--instance", metavar="FILE", help=f"the problem's file: {_INSTANCE}")
    start.add_argument("--items", metavar="A,B", help="the items' names, where there is no history or instance")
    _problem_flags(start)
    _history_flags(start)
    _option_flags(start, "learning", DecidingOptions.table())
    # Unless it is given, a start takes it from the history.
    start.set_defaults(feedback=None)
    _reading_flags(start, _HISTORY_ROLES)

    order = _group(jobs, "order", "choose the order in which to predict a pool of rows")
    replay = _command(order, "replay", "order:replay", "see what each order would have lost on a labelled table")
    replay.add_argument("--report", metavar="FILE", help=_REPORT)
    replay.add_argument("--in-hand", type=int, default=0, metavar="N", help="start with N random rows' labels known")
    replay.add_argument("--batch", type=int, default=1, metavar="N", help="predict N rows before their labels are told")
    replay.add_argument("table", nargs="+", metavar="TABLE", help=_POOL)
    _pool_flags(replay)
    _guess_flags(replay)
    _option_flags(replay, "ordering", OrderingOptions.table(without=[*ordering.NOT_OF_REPLAYS, "seed"]))
    _policies_flag(replay, f"{PLANNERS} (default: auto, random, given and centroid)")
    _sweep_flags(replay)
    plan = _command(order, "plan", "order:plan", "write a table's rows in the order in which to do them")
    plan.add_argument("--out", required=True, metavar="FILE", help=f"the {_TABLES} to write")
    plan.add_argument("table", metavar="TABLE", help=f"{_POOL}; or a folder of Parquet files, of any size")
    _pool_flags(plan)
    _option_flags(plan, "ordering", {name: OrderingOptions.table()[name] for name in ("model", "policy", "seed")})
    _cluster_flags(plan.add_argument_group("planning Parquet by partition"))
    start = _command(order, "start", "start_ordering:order", "begin a live run; blank targets are the rows to predict")
    start.add_argument("run", metavar="RUN", help="the file to make")
    start.add_argument("table", metavar="TABLE", help=_POOL)
    _pool_flags(start)
    _guess_flags(start)
    _option_flags(start, "ordering", OrderingOptions.table())
    predict = _command(order, "predict", "predict:run", "fill a table's blank labels with guesses, in one step")
    predict.add_argument("table", metavar="TABLE", help=_POOL)
    predict.add_argument("--out", required=True, metavar="FILE", help=f"the {_TABLES} to write")
    _pool_flags(predict)
    _guess_flags(predict)
    _option_flags(
        predict,
        "predicting",
        {name: OrderingOptions.table()[name] for name in ("model", "classes", "embed", "trust_labels")},
    )
    _run_commands(jobs)
    reproduce = _command(jobs, "reproduce", "reproduce:run", "run the experiments on both papers' claims")
    names = "table-1, table-2, projection, perturbed, max-cut, completion, gain, relu or noise (default: all)"
    reproduce.add_argument("name", nargs="?", metavar="NAME", help=names)
    reproduce.add_argument("--out", default="reproduced", metavar="FOLDER", help="default: reproduced")
    reproduce.add_argument("--large", action="store_true", help="larger sizes, which take far longer")
    reproduce.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same numbers")
    return parser.parse_args(arguments or ["--help"], Namespace(line=["rueless", *arguments]))


def _run_commands(jobs: Any) -> None:
    def command(name: str, purpose: str, module: str = "runs", *, takes_many: bool = False) -> ArgumentParser:
        parser = _command(jobs, name, f"{module}:{name}", purpose)
        if takes_many:
            parser.add_argument("runs", nargs="+", metavar="RUN", help="the runs' files; several give one table")
        else:
            parser.add_argument("run", metavar="RUN", help="the run's file")
        add = parser.add_argument_group("for a run with your own solver").add_argument
        add("--solver", metavar="MODULE:FUNCTION", help="as at the start")
        add("--solver-command", metavar="CMD", help="as at the start")
        add("--time-limit", type=float, metavar="S", help="for --solver-command: seconds a call (default: 60)")
        return parser

    ask = command("ask", "get a run's next decision or rows")
    ask.add_argument("--count", type=int, default=1, metavar="N", help="how many")
    ask.add_argument("--key", metavar="TEXT", help="such as today's date: the same key gives the same proposals again")
    predict = command("predict", "see the costs to expect in a deciding run's next round, without opening it")
    predict.add_argument("--key", metavar="TEXT", help="the round, to pick it from files that hold several")
    for parser in (ask, predict):
        parser.add_argument("--time", metavar="T", help="when the round takes place (default: the key, if a date)")
        parser.add_argument(
            "--features",
            action="append",
            metavar="FILE",
            help="this round's features; may be repeated; none if they are not known",
        )
        parser.add_argument("--hint", metavar="FILE", help="your own forecast of this round's costs")
    predict.add_argument("--scenarios", type=int, metavar="N", help="give so many rows of costs that move together")
    predict.add_argument("--out", metavar="FILE", help="write the ranges, or else the scenarios, to this table")
    ask.add_argument("--request", metavar="JSON", help='what this round asks for, such as {"stops": ["a", "b"]}')
    ask.add_argument("--from", dest="source", metavar="A", help="for path: where this round's trip starts")
    ask.add_argument("--to", dest="target", metavar="B", help="for path: where it ends")
    ask.add_argument("--closed", action="append", metavar="A,B", help="the items that this round may not use")
    ask.add_argument("--current", metavar="A,B|FILE", help=f"what your own rule would do in this round: {_SOLUTION}")
    ask.add_argument("--again", action="store_true", help="decide anew the untold round that has this key or time")
    ask.add_argument("--out", metavar="FILE", help=f"write a {_TABLES} with a blank answer column")
    ask.add_argument("--by", metavar="NAME", help="the labeller, who is never given a row twice")
    ask.add_argument("--row", metavar="KEY", help="ask for this row; if it has a label, that is a second opinion")
    tell = command("tell", "give a run a label, a round's costs, or a sheet of answers")
    tell.add_argument("id", nargs="?", metavar="ID", help="the proposal")
    tell.add_argument("--key", metavar="TEXT", help="in place of ID: the ask's key, or the row's")
    given = tell.add_mutually_exclusive_group().add_argument
    given("--value", metavar="V", help="the label, or the total cost")
    given("--costs", metavar="FILE", help="one wide row, or an item,cost table")
    given("--from", dest="answers", metavar="FILE", help="a sheet from 'ask --out', filled in")
    tell.add_argument("--played", metavar="A,B|FILE", help=f"what was really done, if not the decision: {_SOLUTION}")
    tell.add_argument("--correct", action="store_true", help="replace a value that was told before")
    tell.add_argument("--fill-gaps", action="store_true", help="take a missing cost at the item's last known one")
    tell.add_argument("--by", metavar="NAME", help="the labeller, if the ask or the sheet does not name the right one")
    tell.add_argument("--comment", metavar="TEXT", help="what the labeller has to say of the row")
    label = _command(jobs, "label", "label:label", "let a program label a run's rows until the run ends")
    label.add_argument("run", metavar="RUN", help="the run's file")
    labeller = label.add_mutually_exclusive_group(required=True).add_argument
    labeller("--labeller", metavar="MODULE:FUNCTION", help="takes a row's cells as a dict, and returns its label")
    labeller("--labeller-command", metavar="CMD", help="a program that answers one JSON line a row; no shell is used")
    label.add_argument("--count", type=int, metavar="N", help="stop after so many rows")
    label.add_argument("--time-limit", type=float, default=60.0, metavar="S", help="seconds a row (default: 60)")
    suspects = command("suspects", "list the labels that are likeliest to be slips")
    suspects.add_argument("--count", type=int, default=20, metavar="N", help="how many (default: 20)")
    command("skip", "give up on an ask").add_argument("id", metavar="ID", help="the proposal")
    add = command("add", "add rows to a run's pool, past rounds of costs, or new items")
    add.add_argument("table", nargs="?", metavar="TABLE", help="shaped like the run's first table")
    add.add_argument("--items", metavar="A,B", help="new items for a deciding run")
    add.add_argument("--classes", metavar="A,B|FILE", help="more classes for a run that began with a list of them")
    add.add_argument("--embed", metavar="FILE.npy", help="the new rows' vectors, if the run began with your own")
    add.add_argument("--features", action="append", metavar="FILE", help=f"{_FEATURES}; may be repeated")
    for parser in (ask, predict, tell, add):
        _reading_flags(parser, _HISTORY_ROLES)
    status = command("status", "see where a run stands", "status", takes_many=True)
    status.add_argument("--check", action="store_true", help="exit with 3 if any run has an alert")
    export = command("export", "write all of a run's rows or rounds")
    export.add_argument("--out", required=True, metavar="FILE", help=f"the {_TABLES} to write")
    report = command("report", "write a page on how a run has gone", "pages")
    report.add_argument("--out", dest="report", required=True, metavar="FILE", help=_REPORT)
    serve = command("serve", "work on a run in a browser, or through a JSON API", "serve").add_argument
    serve("--host", default="127.0.0.1", help="the address to listen on; any but loopback needs a token")
    serve("--port", type=int, default=8000, help="0 takes any free one (default: 8000)")
    serve(
        "--token", metavar="TEXT", help="what clients must present; better set RUELESS_TOKEN, which others cannot see"
    )
    serve(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name by which clients reach this machine"
    )


def _group(parent: Any, name: str, purpose: str) -> Any:
    return parent.add_parser(name, help=purpose, description=purpose).add_subparsers(required=True)


def _command(parent: Any, name: str, target: str, purpose: str) -> ArgumentParser:
    parser: ArgumentParser = parent.add_parser(name, help=purpose, description=purpose)
    parser.set_defaults(command=target)
    return parser


def _problem_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the problem: a built-in one, or your own solver").add_argument
    add("--problem", metavar="NAME", help=str(PROBLEMS))
    add("--k", type=int, metavar="N", help="for choose: how many items (default: 1)")
    add("--from", dest="source", metavar="A", help="for path: the node at which it starts")
    add("--to", dest="target", metavar="B", help="for path: the node at which it ends")
    add("--terminals", metavar="A,B", help="for steiner: the nodes to join")
    add("--capacity", type=float, metavar="C", help="for battery, and for knapsack in place of the file's")
    add("--power", type=float, metavar="P", help="for battery: the most that its charge changes in one slot")
    add("--efficiency", type=float, metavar="E", help="for battery: the share that storing leaves (default: 1)")
    add("--start", type=float, metavar="C", help="for battery: its charge before the first slot (default: 0)")
    add("--end", type=float, metavar="C", help="for battery: its charge after the last slot (default: --start)")
    add("--gap", type=float, metavar="G", help="for milp: stop within this share of the optimum (default: 0)")
    add("--effort", type=int, metavar="N", help="scales the local search; 0 turns it off (default: 1)")
    add("--directed", action="store_true", help="source,target rows have a direction")
    add("--sense", choices=("min", "max"), help="min for costs, max for payoffs (default: the problem's, or min)")
    add("--solver", metavar="MODULE:FUNCTION", help="takes one weight per item, returns each item's amount")
    add("--solver-command", metavar="CMD", help="a program that answers one JSON line a call; no shell is used")
    add("--time-limit", type=float, metavar="S", help="for milp and --solver-command: seconds a call (default: 60)")
    add(
        "--takes-forecast",
        action="store_true",
        default=None,
        help="for --solver-command: also send the expected costs; a function just names an argument forecast",
    )
    add("--ratio", type=float, metavar="R", help="the solver's approximation ratio; 1 if it is exact")
    add(
        "--domain",
        choices=("nonnegative", "any"),
        help="the weights that it takes (default: the problem's, or nonnegative)",
    )
    add(
        "--radius",
        type=float,
        metavar="R",
        help="the largest Euclidean norm of its solutions; for matrix, the trace norm",
    )


def _option_flags(parser: ArgumentParser, title: str, options: Mapping[str, Option]) -> None:
    add = parser.add_argument_group(title).add_argument
    for name, option in options.items():
        help = option.help.replace("%", "%%")
        if isinstance(option.default, bool):
            help += f" By default it is {'on' if option.default else 'off'}."
            add(flag_of(name), action=BooleanOptionalAction, default=option.default, help=help)
        else:
            help += "" if option.default is None else f" The default is {option.default}."
            add(
                flag_of(name),
                action=_Once,
                type=option.parse,
                default=option.default,
                metavar=option.metavar,
                help=help,
            )


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def options_among(flags: Namespace, record: type[Options], without: Collection[str] = ()) -> dict[str, Any]:
    """The values that a command's flags give to a job's options, as keywords."""
    given = {name: value for name in record.table(without) if (value := getattr(flags, name, None)) is not None}
    if "classes" in given:
        from rueless.cli.tables import classes_in

        given["classes"] = classes_in(given["classes"], flags)
    return given


def _policies_flag(parser: ArgumentParser, names: str) -> None:
    parser.add_argument("--policy", action="append", metavar="NAME", help=f"repeat it to compare several: {names}")


def _history_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the history").add_argument
    add("--hints", metavar="FILE", help="your own forecasts of the history's costs, shaped like them")
    add("--closed", metavar="FILE", help="a round,item table of the history's closed items; or until-seen")
    add("--features", action="append", metavar="FILE", help=f"{_FEATURES}; may be repeated")
    add(
        "--slots", metavar="SPAN", help="day or week: cut one series of time,cost into rounds, with an item a time slot"
    )
    add("--every", metavar="SPAN", help="day, week, hour or such as 15min: gather a raw log's rows into rounds")


def _pool_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the pool").add_argument
    add("--target", metavar="COL", help="the column to predict")
    add("--key-column", metavar="COL", help="a column that names the rows, and is no feature")
    add("--drop", action="append", default=[], metavar="COL", help="a column to leave out; may be repeated")
    add("--weight-column", metavar="COL", help="a column that says what each row's error counts for")
    _reading_flags(parser, "text, for a column whose values are categories")


def _guess_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("another model's guesses").add_argument
    add("--guess-column", metavar="COL", help="its answer for each row")
    add("--guess-confidence-column", metavar="COL", help="the chance, from 0 to 1, that it gave each answer")


def _sweep_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("sweeps: several files or seeds run in parallel")
    add = group.add_argument
    add("--seed", type=int, action="append", metavar="N", help="the same seed gives the same run; may be repeated")
    add("--seeds", type=int, metavar="N", help="so many seeds, from 0 or from --seed")
    _cluster_flags(group)


def _cluster_flags(group: Any) -> None:
    group.add_argument("--workers", type=int, metavar="N", help="local processes (default: one a core)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="use the workers of this Dask scheduler instead")


def _reading_flags(parser: ArgumentParser, roles: str) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="E", help="the text encoding (default: utf-8)")
    add("--decimal", metavar="C", help="the decimal mark, . or ,")
    add("--thousands", metavar="C", help="the thousands mark")
    add("--date-format", metavar="F", help="such as %%d/%%m/%%Y")
    add("--zone", metavar="NAME", help="the time zone in which your days begin, such as Europe/Berlin")
    add(
        "--missing",
        action="append",
        metavar="TEXT",
        help="a text that means a missing cell, in place of NA, ?, null and the like; may be repeated; '' for none",
    )
    add("--column", action="append", default=[], type=_role, metavar="ROLE=NAME", help=f"ROLE is {roles}")


def _role(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write it as ROLE=NAME, such as round=Day, not {text!r}")
    return role.strip(), name.strip()
