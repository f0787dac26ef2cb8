"""Making the file of a deciding run."""

import uuid
from functools import partial
from pathlib import Path
from typing import Any

from rueless.core.catalogue import POLICIES
from rueless.core.errors import InputError
from rueless.core.zones import Zone
from rueless.decide.engine import DecidingEngine
from rueless.decide.learner import Policy
from rueless.decide.solving.oracle import Oracle, solver_name
from rueless.decide.solving.recorded import Call, RecordingSolver
from rueless.formats.histories.history import CostHistory, has_gaps_to_fill
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions
from rueless.problems.problem import problem_behind
from rueless.replay.inputs import as_history, is_table
from rueless.replay.variants import with_closures
from rueless.runs.deciding.run import SNAPSHOT_AT_CLOSE, DecidingRun
from rueless.runs.deciding.solver import PROMISES
from rueless.runs.store.journal import Journal
from rueless.runs.store.parts import described
from rueless.runs.store.recipes import recipe_of

_OPTIONS = ("feedback", "period", "horizon", "max_calls", "seed")


def start(
    path: Path,
    oracle: Oracle,
    *,
    history: Any = None,
    features: Any = None,
    hints: Any = None,
    closed: Any = None,
    policy: Any = "auto",
    zone: str | None = None,
    _layout: Any = None,
    **options: Any,
) -> dict[str, Any]:
    """Make the file. Returns what must be given again to open it."""
    for name, table in (("features", features), ("hints", hints), ("closures", closed)):
        if table is not None and history is None:
            raise InputError(f"These {name} belong to past rounds. Give their costs as the history, or leave them out.")
    layout, named = dict(_layout or {}), None if zone is None else Zone.named(zone)
    if history is not None:
        history = read_table(history, ReadOptions(zone=named)) if is_table(history) else history
        history = with_closures(as_history(history, oracle), oracle, closed)[0]
        options["period"] = history.period if options.get("period") is None else options["period"]
        origin = history.origin
        layout |= {
            "slots": origin.slots,
            "every": origin.every,
            "is_day_first": origin.dates and origin.dates.is_day_first,
        }
    options["feedback"] = options.get("feedback") or usual_feedback(history)
    calls: list[Call] = []
    engine = DecidingEngine(oracle, policy=policy, start_solver=partial(RecordingSolver, record=calls), **options)
    forecaster = engine.setting.forecaster
    setup = {
        "job": "decide",
        "id": uuid.uuid4().hex,
        "oracle": {name: getattr(oracle, name) for name in PROMISES},
        "domain": oracle.domain if isinstance(oracle.domain, str) else None,
        "solver": solver_name(oracle),
        "problem": recipe_of(oracle),
        # An instance that only numbers its items may count from 1, as its answers do.
        "numbering": None if oracle.items else getattr(problem_behind(oracle), "items", None),
        "layout": layout,
        "policy": described("policy", policy, Policy, POLICIES),
        "options": {name: getattr(engine.setting, name) for name in _OPTIONS},
        # None stands for a regressor of the user's own.
        "forecaster": forecaster if isinstance(forecaster, str) else None,
        "calls": calls,
        "takes_request": oracle.takes_request,
        "switch_cost": engine.setting.fees,
    }

    given = {"solver": oracle, "policy": policy, "forecaster": forecaster}

    def fill(journal: Journal) -> None:
        journal.append("start", setup)
        run = DecidingRun(journal, setup, policy=policy, forecaster=forecaster, solver=oracle)
        if named is not None:
            run.timeline.store_zone(named, is_named=True)
        if history is not None:
            run.observe(history, features, hints)
            run.save(SNAPSHOT_AT_CLOSE)

    Journal.create(path, fill)
    return given


def usual_feedback(history: CostHistory | None) -> str:
    """A history that has only some items' costs in each round shows what the run will be told."""
    return "used" if history and history.missing and not has_gaps_to_fill(history) else "full"
