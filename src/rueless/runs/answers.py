"""Sheets that go out with a blank answer column, and the answers and costs that come back."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rueless.core.arrays import TEXT, Floats, Texts
from rueless.core.cells import BadCell, NumberNotation, Verbatim, as_numbers, looks_like_number
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.times import as_durations
from rueless.core.wording import check_unicode, quoted
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name
from rueless.runs.live import Answer, Proposal
from rueless.runs.ordering.labels import check_is_known
from rueless.runs.sheets import missing_in, notation_of, table_of

if TYPE_CHECKING:
    from rueless.runs.opening import AnyRun


_OURS = ("id", "key", "prediction", "std", "confidence", "accept_guess", "answer")
_YES, _NO = ("x", "y", "yes", "ok", "1", "1.0", "true", "✓", "✔", "✅"), ("", "n", "no", "0", "0.0", "false")


def sheet_of(run: "AnyRun", proposals: Sequence[Proposal]) -> Table:
    """A row for each proposal or, where costs are told item by item, for each item whose cost is wanted."""
    records: list[dict[str, Any]] = []
    with run.transaction(writes=False):
        cells = run.pool.cells if run.job == "order" else {}
    # Another model's guess beside ours would leave it unclear which of the two a mark accepts.
    theirs = [run.setup["layout"].get(role) for role in ("guess", "guess_confidence")]
    for each in proposals:
        named = {"id": each.id, "key": each.key}
        if run.job == "order":
            assert each.row is not None
            shown = {
                unused_name(name, _OURS, "pool_"): cells[name][each.row]
                for name in each.values or ()
                if name not in theirs
            }
            records.append(
                {
                    **named,
                    **shown,
                    "prediction": each.prediction,
                    "std": each.std,
                    "confidence": each.confidence and round(each.confidence, 3),
                }
            )
        elif run.feedback == "total":
            records.append({**named, "items": ", ".join(each.items or ())})
        else:
            items, used = run.names if run.feedback == "full" else each.items or (), each.items or {}
            records += [{**named, "item": item, "amount": used.get(item, 0)} for item in items]
    names = [name for name in records[0] if name not in _OURS or any(each[name] is not None for each in records)]
    names += ["accept_guess"] * ("prediction" in names)
    rows = [[*map(each.get, names), None] for each in records]
    sheet = table_of([*names, "answer"], rows, run.setup["layout"])
    sheet.text_columns += [len(names)] * takes_words(run)
    return sheet


def answers_in(table: Table, run: "AnyRun") -> tuple[list[Answer], int]:
    """The answers, and how many proposals were left blank."""
    layout = run.setup["layout"]
    columns = table.named("answer") + table.named(folded(layout.get("target") or "answer"))
    columns = [column for column in dict.fromkeys(columns) if any(table.texts(column))] or columns[:1]
    if len(columns) > 1:
        raise table.error(f"both {table.title(columns[0])} and {table.title(columns[1])} hold answers. Keep one")
    ids, keys = table.named("id"), table.named("key") or table.named(str(layout.get("key")).casefold())
    if layout.get("key") and ids and not table.texts(ids[0])[0].lower().startswith(run.prefix):
        ids = []
    if not columns or not (ids or keys):
        raise table.error(
            "a sheet of answers needs the columns 'id', or 'key', and 'answer'. 'rueless ask --out' writes one"
        )
    names, texts = table.texts((ids or keys)[0]).tolist(), table.words(columns[0]).tolist()
    values: list[Any] = [*map(Verbatim, texts)] if takes_words(run) else _numbers(table, columns[0]).tolist()
    is_filled = [bool(text) and value == value for text, value in zip(texts, values, strict=True)]
    # Release 0.1 had no marks, and left a column of the pool's that has their name as it was.
    has_marks = run.job == "order" and ("accept_guess" not in run.known_pool.cells or table.named("pool_accept_guess"))
    for row in _marked(table) if has_marks else ():
        guess = _accepted(table, row, run, (names[row], None) if ids else (None, names[row]))
        if is_filled[row] and not run.is_same(values[row], guess):
            raise table.error("the guess is accepted, but the answer is another. Delete the mark or the answer", row)
        values[row], is_filled[row] = guess, True
    rows_by_name: dict[Any, list[int]] = {}
    is_itemised = run.job == "decide" and run.feedback != "total"
    for row, name in enumerate(names):
        if not name and is_filled[row]:
            raise table.error("this answer has no id. Put it beside its proposal, or delete it", row)
        rows_by_name.setdefault(name if is_itemised else row, []).append(row)
    answers, texts_of = [], cache(table.texts)
    for rows in rows_by_name.values():
        if filled := [row for row in rows if is_filled[row]]:
            value = (
                _itemised(table, filled, values, run.names) if is_itemised and run.job == "decide" else values[rows[0]]
            )
            proposal, key = (names[rows[0]], None) if ids else (None, names[rows[0]])
            if ids:
                _check_ours(table, texts_of, rows[0], run, names[rows[0]])
            answers.append(Answer(proposal, key, value, f"{table.source}, {table.line(filled[0])}: "))
    return answers, len(rows_by_name) - len(answers)


def _marked(table: Table) -> list[int]:
    """The rows whose guess is accepted."""
    for column in table.named("accept_guess"):
        marks = [folded(text) for text in table.texts(column).tolist()]
        for row in [row for row, mark in enumerate(marks) if mark not in _YES + _NO]:
            cause = f"{quoted(marks[row])} is no mark. Put x here to accept the guess, or another label under 'answer'"
            raise table.error(cause, row, column)
        return [row for row, mark in enumerate(marks) if mark in _YES]
    return []


def _accepted(table: Table, row: int, run: "AnyRun", name: tuple[str | None, str | None]) -> Any:
    """The guess as the run made it, since a spreadsheet may have rounded the one that it shows."""
    try:
        with run.transaction(writes=False):
            asks = [entry for entry in run.journal.about(run.subject_of(*name)) if entry.kind == "ask"]
            guess = run.proposal_of(asks[0]).prediction if asks else None
    except InputError as error:
        raise table.error(str(error), row) from None
    if guess is None:
        raise table.error("this row has no guess to accept. Give its label under 'answer'", row)
    for column in table.named("prediction"):
        if _agrees(table.cell(row, column), guess, table.reading.notation) is False:
            cause = f"the guess was {quoted(guess)}, and has been changed. Put your own label under 'answer' instead"
            raise table.error(cause, row, column)
    return Verbatim(guess) if isinstance(guess, str) else guess


def typed_value(text: str, run: "AnyRun", notation: NumberNotation, markers: Sequence[str] | None = None) -> Any:
    """A value as a person typed it: in the given notation or, without one, plainly or as in the run's first table."""
    check_unicode(text)
    layout = run.setup["layout"]
    missing = missing_in(layout, markers)
    if takes_words(run):
        check_is_known(text, missing)
        return Verbatim(text.strip())
    readings, cause = set(), f"{quoted(text)} is not a number"
    for each in [notation] if notation != NumberNotation() else [notation_of(layout), notation]:
        try:
            numbers = as_numbers(cells := np.array([text.strip()], dtype=TEXT), each, missing)
            numbers = as_durations(cells, missing) if numbers is None else numbers
            readings |= set() if numbers is None or np.isnan(numbers[0]) else {float(numbers[0])}
        except BadCell as bad:
            cause = bad.cause.removesuffix(".")
    if len(readings) > 1:
        raise InputError(
            f"{quoted(text)} could be {min(readings):g} or {max(readings):g}. Leave out the thousands mark, or pass "
            "--decimal."
        )
    if not readings:
        cause = f"{quoted(text)} means missing" if text.strip() in missing and looks_like_number(text) else cause
        words = " Words need the model 'classes'." * (run.job == "order" and text.isalpha() and text not in missing)
        raise InputError(f"{cause}.{words} If the value will never be known, skip the ask.")
    return readings.pop()


def takes_words(run: "AnyRun") -> bool:
    return run.job == "order" and run.is_of_classes


def _check_ours(table: Table, texts_of: Callable[[int], Texts], row: int, run: "AnyRun", name: str) -> None:
    """Every run has the same ids, so the rest of the row must bear its id out. A spreadsheet may have respelt it."""
    try:
        with run.transaction(writes=False):
            proposal = run.proposal_of(run.journal.about(run.subject_of(name, None))[0])
    except InputError as error:
        raise table.error(str(error), row) from None
    expected = {
        "key": proposal.key,
        **{column: cell for column, cell in (proposal.values or {}).items() if folded(column) not in _OURS},
    }
    places = {column: table.names.index(column) for column in list(expected)[:9] if column in table.names}
    given = {column: str(texts_of(at)[row]) for column, at in places.items() if at not in table.unreadable}
    verdicts = {column: _agrees(text, expected[column], table.reading.notation) for column, text in given.items()}
    wrong = [column for column, verdict in verdicts.items() if verdict is False]
    if "key" in wrong or (not verdicts.get("key") and len(wrong) > sum(map(bool, verdicts.values()))):
        raise table.error(
            f"{proposal.id} has {quoted(wrong[0])} {quoted(expected[wrong[0]])} in this run, not "
            f"{quoted(given[wrong[0]])}. "
            "Check that the sheet is from this run, and that its columns were sorted together",
            row,
        )


def _agrees(text: str, ours: Any, notation: NumberNotation) -> bool | None:
    """None where a spreadsheet's respelling could explain a difference."""
    if ours is None or not text:
        return None
    if folded(text.removeprefix("'")) == folded(str(ours).removeprefix("'")):
        return True
    number, value = notation.number(text), NumberNotation().number(str(ours))
    if number is not None and value is not None:
        decimals = len(text.partition(notation.point)[2])
        return abs(number - value) <= (1e-5 * abs(value) if "e" in text.lower() else 0.51 * 10.0**-decimals)
    is_dated = any(
        re.search(r"\d[-/.:]\d|^\d+-[a-z]{3}|^[a-z]{3}-\d+$", each, re.IGNORECASE) for each in (text, str(ours))
    )
    return None if is_dated or (number is None) != (value is None) else False


def _numbers(table: Table, column: int) -> Floats:
    if (numbers := table.numbers(column)) is None:
        raise table.not_numbers(column, "Give a number, or leave it blank. Text needs the model 'classes'")
    return numbers


def _itemised(table: Table, rows: list[int], values: list[Any], names: Sequence[str]) -> dict[str, float]:
    from rueless.runs.deciding.costs import by_name

    items, costs = table.texts(table.find("item", "This run's sheet")), dict[str, float]()
    for row in rows:
        if costs.setdefault(items[row], values[row]) != values[row]:
            raise table.error(f"{quoted(items[row])} has another cost above. Keep one of the rows", row)
    return by_name(costs, names, table)


def check_nothing_is_lost(path: Path, run: "AnyRun", table: Table | None) -> None:
    """Only an earlier sheet whose answers are all told may be written over. ``table`` is None if it cannot be read."""
    try:
        if table is not None and table.named("id") and table.named("answer"):
            answers = answers_in(table, run)[0]
            with run.transaction(writes=False):
                told = [(run.subject_of(each.proposal, each.key), each.value) for each in answers]
                if all(
                    run.held(each) is not None and run.is_same(run.held(each), run.checked(each, value))
                    for each, value in told
                ):
                    return
    except InputError:
        pass
    raise InputError(
        f"{path} exists, and may hold what has not been told. Tell it with --from, or give --out another name."
    )
