"""The requests and closed items of a history's rounds, and the best fixed solution for each combination of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, islice
from operator import ne
from typing import Any

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.errors import InputError
from rueless.core.slots import slot_starts, slot_times
from rueless.core.wording import counted, quoted
from rueless.decide.bound.accounting import Account
from rueless.decide.learner import Policy
from rueless.decide.rounds.requests import checked_request, closed_positions
from rueless.decide.solving.closing import can_close
from rueless.decide.solving.oracle import Oracle, loss_sign
from rueless.decide.solving.solver import Solver, SolverUsage
from rueless.decide.solving.variant import Variant, carried_over, posed
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.gaps import filled, payable
from rueless.formats.histories.history import CostHistory, label
from rueless.formats.histories.requests import closures_in, requests_in
from rueless.formats.tables.reader import read_list
from rueless.formats.tables.table import ReadOptions, Table
from rueless.problems.problem import problem_behind
from rueless.replay.inputs import as_table, is_table, item_positions

UNTIL_SEEN = "until-seen"
_SAMPLED_ROUNDS = 25

Request = dict[str, Any] | None


def requests_of(history: CostHistory, oracle: Oracle, given: Any) -> tuple[list[Request] | None, list[str]]:
    """Each round's request, and notes."""
    rounds, notes = len(history.blocks), []
    if given is None:
        return _following_on(oracle, [None] * rounds) if following(oracle, None, None) else (None, [])
    if is_table(given):
        problem, table = problem_behind(oracle), as_table(given)
        given = requests_in(table, history, problem.request_keys if problem else {})
        notes = [f"{table.source}: {note}" for note in table.notes]
    elif isinstance(given, Mapping) or not isinstance(given, Iterable) or len(given := list(given)) != rounds:
        raise InputError(f"requests must be a table, or a list with a request for each of the {rounds:,} rounds.")
    requests = [in_round(history, round, checked_request, request) for round, request in enumerate(given)]
    if plain := requests.count(None):
        notes.append(f"There is no request for {counted(plain, 'round')}, where the problem is solved as first stated.")
    requests, more = _following_on(oracle, requests)
    return requests, notes + more


def following(oracle: Oracle, before: Request, request: Request) -> Request:
    """The request, as far as the round before it allows."""
    changes = carried_over(oracle, before, request)
    return checked_request({**(request or {}), **changes}) if changes else request


def _following_on(oracle: Oracle, asked: list[Request]) -> tuple[list[Request], list[str]]:
    requests = list(accumulate(asked, partial(following, oracle)))
    if changed := sum(map(ne, requests, asked)):
        return requests, [f"In {counted(changed, 'round')} the start is only the charge that the round before left."]
    return requests, []


def with_closures(
    history: CostHistory, oracle: Oracle, given: Any
) -> tuple[CostHistory, BlockMatrix | None, list[str]]:
    """The history with no closed item's cost counted as missing, flags in the oracle's order, and notes."""
    if is_table(given) and not isinstance(given, Table) and not _is_until_seen(given):
        given = read_list(given, ReadOptions())
    if given is None and not any(np.isposinf(block).any() for block in history.blocks):
        return history, None, []
    (flags_of, notes), start = _closed_by(history, oracle, given), 0
    costs, closed, count = BlockMatrix(len(history.items)), BlockMatrix(len(history.items)), 0
    for block in history.blocks:
        flags = np.isposinf(block) | flags_of(start, block)
        costs.append(np.where(flags & np.isnan(block), np.inf, block))
        closed.append(flags)
        start, count = start + len(block), count + int(flags.sum())
    notes.append(f"Items were closed {counted(count, 'time')} in all.")
    return replace(history, blocks=costs), closed.with_columns(item_positions(history, oracle)), notes


def skipped_cells(history: CostHistory) -> dict[int, Ints]:
    """For each round in which the clocks went forward, the items that did not exist."""
    origin = history.origin
    if origin.dates is None or not origin.zone.names or (slots := slot_starts(history.items)) is None:
        return {}
    is_skipped = origin.zone.skips(slot_times(origin.dates.local, slots))
    return {round: np.flatnonzero(is_skipped[round]) for round in np.flatnonzero(is_skipped.any(axis=1)).tolist()}


def within_reach(history: CostHistory, oracle: Oracle, policies: Iterable[Policy]) -> CostHistory:
    """The same history or, if the hour that a clock change skips cannot be closed, one in which its cost is missing."""
    skipped, order = skipped_cells(history), np.argsort(item_positions(history, oracle))
    strictest = min(policies, key=lambda policy: policy.takes_requests)
    if all(can_close(oracle, strictest, np.sort(order[items])) for items in skipped.values()):
        return history
    costs = history.costs.copy()
    for round, items in skipped.items():
        costs[round, items] = np.nan
    note = "This solver or policy cannot leave an item out, so that hour counts as a missing cost instead."
    return replace(history, blocks=BlockMatrix.of(costs), notes=(*history.notes, note))


def _is_until_seen(closed: Any) -> bool:
    return isinstance(closed, str) and closed == UNTIL_SEEN


def _closed_by(history: CostHistory, oracle: Oracle, given: Any) -> tuple[Callable[[int, Floats], Flags], list[str]]:
    """A function that takes the blocks of costs in turn, each with its first round, and flags what is closed."""
    count, notes = len(history.blocks), []
    if _is_until_seen(given):
        is_seen = np.zeros(len(history.items), dtype=bool)

        def unseen(start: int, block: Floats) -> Flags:
            seen = np.logical_or.accumulate(np.isfinite(block), axis=0) | is_seen
            is_seen[:] = seen[-1]
            return np.asarray(~seen)

        return unseen, []
    if is_table(given):
        rounds, items = closures_in(table := as_table(given), history)
        notes = [f"{table.source}: {note}" for note in table.notes]
    elif isinstance(given, np.ndarray) and given.dtype == bool and given.shape == (count, len(history.items)):
        return lambda start, block: given[start : start + len(block)], []
    elif given is None or (isinstance(given, Iterable) and len(given := list(given)) == count):
        columns = np.array(item_positions(history, oracle))
        found = [in_round(history, round, closed_positions, oracle, each) for round, each in enumerate(given or ())]
        pairs = [(round, item) for round, each in enumerate(found) if each is not None for item in columns[each]]
        rounds, items = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    else:
        raise InputError(
            f"closed must be a table, flags shaped like the costs, {UNTIL_SEEN!r}, or a list of items for each of the "
            f"{count:,} rounds."
        )

    def listed(start: int, block: Floats) -> Flags:
        flags, is_here = np.zeros(block.shape, dtype=bool), (rounds >= start) & (rounds < start + len(block))
        flags[rounds[is_here] - start, items[is_here]] = True
        return flags

    return listed, notes


def best_fixed(
    history: CostHistory, oracle: Oracle, variants: Callable[[], Iterator[Variant]] | None
) -> tuple[Floats | None, Floats | None, list[str]]:
    """What the best fixed solution for its variant cost in each round, that solution if there is only one, and notes.

    Every round's variant is checked, so that one which cannot be met is refused before the replay begins.
    """
    sign = loss_sign(oracle)
    if variants is None:
        totals = sum(block.sum(axis=0) for block in filled(history.blocks))
        solution = Solver(oracle, SolverUsage())(sign * np.asarray(totals) / len(history.blocks)).dense()
        return np.concatenate([block @ solution for block in filled(history.blocks)]), solution, []

    def rounds() -> Iterator[tuple[Floats, Variant]]:
        return zip(chain.from_iterable(map(payable, filled(history.blocks))), variants(), strict=False)

    account = Account(SolverUsage(), is_full=True)
    for round, (costs, variant) in enumerate(rounds()):
        if variant.closed is not None and variant.closed.size == oracle.dim:
            raise InputError(f"In round {quoted(label(history, round))} every item is closed. Leave that round out.")
        if variant.key not in (account.totals or ()):
            in_round(history, round, posed, oracle, variant)
        account = account.with_losses(variant, sign * costs)
    if reason := account.why_no_hindsight():
        return None, None, [reason]
    best = account.best_fixed(oracle)
    return np.array([best[variant.key].dot(costs) for costs, variant in rounds()]), None, []


def usual_solution(history: CostHistory, oracle: Oracle, variants: Iterator[Variant]) -> Floats:
    """Among the solver's answers for some of the rounds, one of the median size."""
    rounds = zip(chain.from_iterable(map(payable, filled(history.blocks))), variants, strict=False)
    some = islice(rounds, 0, None, 1 + len(history.blocks) // _SAMPLED_ROUNDS)
    found = [Solver(oracle, SolverUsage(), None, variant)(loss_sign(oracle) * costs) for costs, variant in some]
    return sorted(found, key=lambda point: np.abs(point.amounts).sum())[len(found) // 2].dense()


def in_round(history: CostHistory, round: int, check: Callable[..., Any], *given: Any) -> Any:
    try:
        return check(*given)
    except InputError as error:
        raise InputError(f"Round {quoted(label(history, round))}: {error}") from None
