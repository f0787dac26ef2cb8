"""A run's course so far, in the form of a replay, beside the baselines that its data allows."""

import copy
from dataclasses import replace

import numpy as np

from rueless.core.errors import InputError
from rueless.core.wording import amount, counted, quoted
from rueless.decide.decider import Decider
from rueless.decide.oracle import loss_sign
from rueless.decide.solver import Solver, SolverUsage
from rueless.order.engine import OrderingEngine
from rueless.order.features.columns import Column
from rueless.order.features.encoding import encode
from rueless.order.planners.baselines import Random
from rueless.replay.charges import Charges
from rueless.replay.decisions import DecisionReplay, DecisionResult
from rueless.replay.evidence import Gaps, supported_verdict
from rueless.replay.ordering import OrderReplay, compared, play
from rueless.replay.trace import Trace
from rueless.runs.deciding.recorded import point_of
from rueless.runs.deciding.run import DecidingRun
from rueless.runs.ordering.run import OrderingRun

_NOTHING_YET = "This run has nothing to report yet. Tell it the outcome of a prediction or a decision first."


def review_decisions(run: DecidingRun) -> DecisionReplay:
    """The baselines are asked and told at the same moments as the run was."""
    with run._solver_lock, run._transaction(writes=False):
        (figures, notes), decider = run._figures(), run._new_decider()
        if not figures["rounds"]:
            raise InputError(_NOTHING_YET)
        name, oracle, period = run._setup["policy"]["name"], copy.copy(run._oracle), run._setup["options"]["period"]
        oracle.solve, is_full = run._solve or oracle.solve, run._feedback == "full"
        rules = ["last", "average", "ewma", *["seasonal"] * bool(period)] if is_full and run._solve else []
        rivals = {rule: Decider(oracle, policy=rule, period=period) for rule in rules if rule != name}
        trace, told, means = Trace(decider, run._caught_up().asks), {}, {}
        paid = {each: Charges() for each in (name, *rivals)}
        for entry in run._journal.since(1):
            run._apply(entry, decider)
            if entry.kind == "observe":
                for each in rivals.values():
                    each.observe(entry.data)
            elif entry.kind == "ask":
                ours = point_of(oracle, (ask := entry.data)["mean" if is_full else "played"]).dense()
                # A copy takes the id, but leaves the rival's count of rounds as it was.
                asked = map(copy.copy, rivals.values()) if ask.get("is_same_date") else rivals.values()
                means[entry.subject] = [ours, *(each.ask().mixture.mean for each in asked)]
                trace.note(ours)
            elif entry.kind != "correct":
                played = means.pop(entry.subject)
                if (costs := run._held(entry.subject)) is not None:
                    told[entry.subject] = costs
                    for each in rivals.values() if run._observed_before(entry.subject, costs) is None else ():
                        each.tell(f"d{entry.subject}", costs)
                    for charges, mean in zip(paid.values(), played, strict=True):
                        charges.add(*(np.nan_to_num(costs), mean) if np.ndim(costs) else np.array([[costs], [1.0]]))
    by_round = {each: charges.by_round for each, charges in paid.items()}
    sign, hindsight = loss_sign(oracle), figures["hindsight"]
    totals = {
        key: figures[key] for key in ("realized", "regret", "ratio_regret", "bound", "solver_calls", "solver_seconds")
    }
    results = {
        name: DecisionResult(
            **totals, expected=float(by_round[name].sum()), seconds=0.0, by_round=by_round[name], _trace=trace.closed()
        )
    }
    for rule, rival in rivals.items():
        total, calls = float(by_round[rule].sum()), rival._state.tally.calls
        results[rule] = DecisionResult(
            total, total, sign * (total - hindsight), None, None, calls, 0.0, 0.0, by_round[rule]
        )
    if rivals:
        costs, ids = np.array(list(told.values())), list(map(run._id, told))
        fixed = costs @ Solver(oracle, SolverUsage())(sign * costs.sum(axis=0)).dense()
        bounded = {name} if figures["bound"] is not None else set()
        (advice, conclusion, *_), more = supported_verdict(
            paid, sign, bounded, fixed, Gaps(), lambda round, item: f"{quoted(run._names[item])} in {ids[round]}"
        )
        notes += more
    else:
        advice = "cannot_tell"
        why = (
            "give the solver to compare it with other policies"
            if is_full
            else "what other decisions would have come to is not known"
        )
        conclusion = f"The run comes to {amount(figures['realized'])} over {counted(len(told), 'round')}; {why}."
    notes += [f"It also learnt from {counted(figures['observed'], 'past round')}."] * bool(figures["observed"])
    return DecisionReplay(
        len(told), oracle.dim, 0, period, hindsight, results, tuple(notes), advice, conclusion, oracle, run._names
    )


def review_order(run: OrderingRun) -> tuple[OrderReplay, list[str]]:
    """The result on the rows that have labels, and their names. Random order is replayed only on a finished pool."""
    with run._transaction(writes=False):
        pool, kind, scored = run._pool, run._labels, run._scored()
        if not scored:
            raise InputError(_NOTHING_YET)
        rows, left = np.array(sorted(pool.labels)), pool.size - len(pool.labels.keys() | pool.skipped)
        labels, weights = np.array([kind.number(pool.labels[row]) for row in rows.tolist()]), pool.weights[rows]
        order = np.searchsorted(rows, [row for row, _, _ in scored])
        steps = np.array([(kind.number(pool.asks[row][0]), spread) for row, _, spread in scored])
        features = encode([Column(name, values[rows]) for name, values in pool.columns])
        names = [pool.keys[row] if pool.keys else run._id(row) for row in rows.tolist()]
    passes = {run._setup["policy"]["name"]: [(order, steps)]}
    if not left and "random" not in passes:
        passes["random"], known = [], np.setdiff1d(np.arange(rows.size), order)
        for draw in range(10 if rows.size <= 2_000 else 3):
            work = OrderingEngine(features, weights, run._model, Random(), run._setup["seed"], draw)
            work.hold(known, labels[known])
            passes["random"].append(play(work, labels))
    notes = [*features.notes, *kind.notes]
    notes += ["Random order is told each label at once, so it has an advantage over asks made in batches."] * (not left)
    result = compared(passes, labels, weights if weights.any() else 1 + weights, kind, tuple(notes))
    if left:
        unfinished = f"With {counted(left, 'row')} to go, no gain can be stated: the hardest rows come last."
        return replace(result, conclusion=unfinished), names
    return result, names
