"""Sheets that go out with a blank answer column, and the answers and costs that come back."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rueless.core.arrays import TEXT, Floats
from rueless.core.cells import BadCell, NumberNotation, Verbatim, as_numbers, looks_like_number
from rueless.core.checks import folded
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError
from rueless.core.times import as_durations
from rueless.core.wording import check_unicode, quoted
from rueless.formats.earlier_output import marks_of
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import has_additions, unused_name
from rueless.runs.accepted_guesses import accepted_guess, accepted_rows, mark_columns
from rueless.runs.live import Answer, Proposal
from rueless.runs.ordering.labels import check_is_known
from rueless.runs.sheet_checks import ReturnedSheet, Sent
from rueless.runs.sheet_origin import check_is_of_pool, check_stamps, stamp_heading, stamp_of
from rueless.runs.sheets import missing_in, notation_of, table_of

if TYPE_CHECKING:
    from rueless.runs.opening import AnyRun


_OURS = ("id", "key", "prediction", "std", "confidence", "accept_guess", "answer")
_NO_SHEET = "a sheet of answers needs the columns 'id', or 'key', and 'answer'. 'rueless ask --out' writes one"


def sheet_of(run: "AnyRun", proposals: Sequence[Proposal]) -> Table:
    """A row for each proposal or, where costs are told item by item, for each item whose cost is wanted."""
    stamp = stamp_of(run)
    with run.transaction(writes=False):
        records = [sent.cells for each in proposals for sent in _rows_for(run, each)]
    names = [name for name in records[0] if name not in _OURS or any(each[name] is not None for each in records)]
    if "prediction" in names:
        names.append("accept_guess")
    rows = [[*map(each.get, names), stamp, None] for each in records]
    # Scripts fill in the last column, so the answers stay there.
    sheet = table_of([*names, stamp_heading(run), "answer"], rows, run.setup["layout"])
    if takes_words(run):
        sheet.text_columns.append(len(sheet.names) - 1)
    return sheet


def _rows_for(run: "AnyRun", proposal: Proposal) -> list[Sent]:
    named = {"id": proposal.id, "key": proposal.key}
    if run.job == "decide":
        used = proposal.items or {}
        if run.feedback == "total":
            return [Sent(proposal.id, {**named, "items": ", ".join(used)}, {})]
        items = run.names if run.feedback == "full" else used
        return [Sent(proposal.id, {**named, "item": item, "amount": used.get(item, 0)}, {}) for item in items]
    assert proposal.row is not None
    # Another model's guess beside ours would leave it unclear which of the two a mark accepts.
    theirs = [run.setup["layout"].get(role) for role in ("guess", "guess_confidence")]
    values = {name: value for name, value in (proposal.values or {}).items() if name not in theirs}
    cells = {_heading(name): run.known_pool.cells[name][proposal.row] for name in values}
    confidence = proposal.confidence and round(proposal.confidence, 3)
    guess = {"prediction": proposal.prediction, "std": proposal.std, "confidence": confidence}
    numbers = {_heading(name): each for name, each in values.items()} | {"confidence": proposal.confidence}
    return [Sent(proposal.id, {**named, **cells, **guess}, numbers)]


def _heading(name: str) -> str:
    """A pool's column, as a sheet calls it."""
    return unused_name(name, _OURS, "pool_")


def answers_in(table: Table, run: "AnyRun") -> tuple[list[Answer], int]:
    """The answers, and how many proposals were left blank."""
    column, (names, are_ids) = _answer_column(table, run), _names(table, run)
    texts, values = _answers_under(column, table, run)
    check_stamps(table, run)
    if run.job == "order" and are_ids:
        check_is_of_pool(table, [stamp_heading(run), *map(_heading, run.known_pool.cells)], _OURS)
    is_filled = [bool(text) and value == value for text, value in zip(texts, values, strict=True)]
    sheet = _returned(table, run)
    sheet.check()
    sheet.check_guesses(dict(enumerate(texts)))
    for row in accepted_rows(table, run):
        guess = accepted_guess(sheet, row)
        if is_filled[row] and not run.is_same(values[row], guess):
            raise table.error("the guess is accepted, but the answer is another. Delete the mark or the answer", row)
        values[row], is_filled[row] = guess, True
    rows_by_name: dict[Any, list[int]] = {}
    is_itemised = run.job == "decide" and run.feedback != "total"
    for row, name in enumerate(names):
        if not name and is_filled[row]:
            raise table.error("this answer has no id. Put it beside its proposal, or delete it", row)
        rows_by_name.setdefault(name if is_itemised else row, []).append(row)
    answers = []
    for rows in rows_by_name.values():
        if filled := [row for row in rows if is_filled[row]]:
            value = (
                _itemised(table, filled, values, run.names) if is_itemised and run.job == "decide" else values[rows[0]]
            )
            proposal, key = (names[rows[0]], None) if are_ids else (None, names[rows[0]])
            answers.append(Answer(proposal, key, value, f"{table.source}, {table.line(filled[0])}: "))
    return answers, len(rows_by_name) - len(answers)


def _answers_under(column: int, table: Table, run: "AnyRun") -> tuple[list[str], list[Any]]:
    """Each row's answer as text, which is empty where it has none, and as a value."""
    if run.job == "decide":
        return table.words(column).tolist(), _numbers(table, column).tolist()
    with run.transaction(writes=False):
        marks = marks_of(table, table.names[column], theirs=run.pool.cells)
    texts = marks.labels(column, table.words, blank="").tolist()
    if takes_words(run):
        return texts, _classes(texts, table, run)
    return texts, marks.labels(column, partial(_numbers, table), blank=np.nan).tolist()


def _answer_column(table: Table, run: "AnyRun") -> int:
    columns, target = table.named("answer"), folded(run.setup["layout"].get("target") or "answer")
    # In a sheet, such a name is that of the sheet's own column.
    if not (columns and target in _OURS):
        columns = [*columns, *table.named(target)]
    columns = [column for column in dict.fromkeys(columns) if any(table.texts(column))] or columns[:1]
    if len(columns) > 1:
        raise table.error(f"both {table.title(columns[0])} and {table.title(columns[1])} hold answers. Keep one")
    if not columns:
        raise table.error(_NO_SHEET)
    return columns[0]


def _names(table: Table, run: "AnyRun") -> tuple[list[str], bool]:
    """Each row's id or key, and whether they are ids."""
    key = run.setup["layout"].get("key")
    keys = [each for each in table.named("key") if each != _answer_column(table, run)]
    ids, keys = table.named("id"), keys or table.named(str(key).casefold())
    if key and ids and not table.texts(ids[0])[0].lower().startswith(run.prefix):
        ids = []
    if not (ids or keys):
        raise table.error(_NO_SHEET)
    return table.texts((ids or keys)[0]).tolist(), bool(ids)


def _returned(table: Table, run: "AnyRun") -> ReturnedSheet:
    """The table beside what went out. A table of the user's own, with keys and labels, has nothing to compare."""
    names, are_ids = _names(table, run)
    items = table.texts(columns[0]).tolist() if run.job == "decide" and (columns := table.named("item")) else None

    @cache
    def rows_for(name: str) -> dict[str | None, Sent]:
        try:
            subject = run.subject_of(name, None) if are_ids else run.subject_of(None, name)
        except InputError:
            # Its answer, if it has one, is refused when it is told.
            return {}
        asks = [entry for entry in run.journal.about(subject) if entry.kind == "ask"]
        rows = _rows_for(run, run.proposal_of(asks[0])) if asks else []
        exact = {each.cells["item"] if items and "item" in each.cells else None: each for each in rows}
        return {item and item_key(item): each for item, each in exact.items()} | exact

    sent, stamp = {}, {stamp_heading(run): stamp_of(run)}
    with run.transaction(writes=False):
        for row, name in enumerate(names if are_ids or table.named("answer") else ()):
            item = items[row] if items else None
            if found := rows_for(name).get(item) or rows_for(name).get(item and item_key(item)):
                sent[row] = found._replace(cells={**found.cells, **stamp})
    fixed = ["items", "amount"] if run.job == "decide" else [_heading(run.setup["layout"].get("key") or "key")]
    return ReturnedSheet(table, sent, fixed=("key", *stamp, *fixed))


def _classes(texts: list[str], table: Table, run: "AnyRun") -> list[Verbatim]:
    """A spreadsheet saves the class 02 as 2, and 1.10 as 1.1. Such an answer gets its spelling back."""
    assert run.job == "order"
    with run.transaction(writes=False):
        known = {name for name in run.known_classes() if isinstance(name, str)}
    codes = [name for name in known if name.isdecimal()]
    widths = {len(code) for code in codes}
    width = widths.pop() if len(widths) == 1 and any(code.startswith("0") for code in codes) else 0

    def restored(text: str) -> str:
        number = table.reading.notation.number(text)
        if number is None or text in known or text.removesuffix(".0") in known or re.match(r"0\d", text):
            return text
        alike = [name for name in known if NumberNotation().number(name) == number]
        if alike:
            return alike[0] if len(alike) == 1 else text
        return text.zfill(width) if text.isdecimal() else text

    spellings = {text: Verbatim(restored(text)) for text in dict.fromkeys(texts)}
    return [spellings[text] for text in texts]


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
    """Only an earlier sheet may be written over, and only if all that was typed into it has been told.

    ``table`` is None if the file cannot be read.
    """
    with suppress(InputError):
        if table is not None and not has_additions(path) and _is_told(table, run):
            return
    raise InputError(
        f"{path} exists, and may hold what has not been told. Tell its answers with --from. If it holds other "
        "edits or notes, delete it or give --out another name."
    )


def _is_told(table: Table, run: "AnyRun") -> bool:
    if not (table.named("id") and table.named("answer")):
        return False
    answers, names = answers_in(table, run)[0], _names(table, run)[0]
    with run.transaction(writes=False):
        for answer in answers:
            told = run.as_told(subject := run.subject_of(answer.proposal, answer.key))
            if told is None or not run.is_same(told, run.checked(subject, answer.value)):
                return False
    answered = {answer.proposal for answer in answers}
    return not _returned(table, run).is_edited(
        answer_columns=[_answer_column(table, run), *mark_columns(table, run)],
        answered={row for row, name in enumerate(names) if name in answered},
    )
