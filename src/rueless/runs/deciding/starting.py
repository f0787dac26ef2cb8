"""Making the file of a deciding run."""

import uuid
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from rueless.core.catalogue import POLICIES
from rueless.core.errors import InputError
from rueless.core.zones import Zone
from rueless.decide.engine import DecidingEngine
from rueless.decide.learner import Policy
from rueless.decide.options import DecidingOptions
from rueless.decide.solving.oracle import Oracle, solver_name
from rueless.decide.solving.recorded import Call, RecordingSolver
from rueless.formats.histories.history import CostHistory, has_gaps_to_fill
from rueless.formats.histories.totals import totals_for
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions
from rueless.problems.problem import problem_behind
from rueless.replay.inputs import as_history, is_table
from rueless.replay.variants import with_closures
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.intake import add_history
from rueless.runs.deciding.learner import RunLearner
from rueless.runs.deciding.recipes import recipe_of
from rueless.runs.deciding.rounds import Rounds
from rueless.runs.deciding.setup import DecidingSetup, Promises
from rueless.runs.layout import Layout
from rueless.runs.store.journal import Journal
from rueless.runs.store.parts import described


def start(
    path: Path,
    oracle: Oracle,
    layout: Layout,
    /,
    *,
    history: Any = None,
    features: Any = None,
    hints: Any = None,
    closed: Any = None,
    zone: str | None = None,
    **given: Any,
) -> DecidingOptions:
    """Make the file. The keywords are those of `start_run`."""
    for name, table in (("features", features), ("hints", hints), ("closures", closed)):
        if table is not None and history is None:
            raise InputError(f"These {name} belong to past rounds. Give their costs as the history, or leave them out.")
    named_zone = None if zone is None else Zone.named(zone)
    if given.get("feedback") is None:
        # It is taken from the history.
        given.pop("feedback", None)
    options = DecidingOptions.of(given, beside=("history", "features", "hints", "closed", "zone"))
    if history is not None:
        history = read_table(history, ReadOptions(zone=named_zone)) if is_table(history) else history
        history = with_closures(as_history(history, oracle), oracle, closed)[0]
        feedback, origin = given.get("feedback") or _usual_feedback(history), history.origin
        options = replace(options, feedback=feedback, period=options.period or history.period)
        is_day_first = origin.dates.is_day_first if origin.dates else None
        layout = replace(layout, slots=origin.slots, every=origin.every, is_day_first=is_day_first)
        layout = replace(layout, has_round_totals=totals_for(history, feedback) is not None)
    calls: list[Call] = []
    engine = DecidingEngine(oracle, options, partial(RecordingSolver, record=calls))
    has_own_forecaster = not isinstance(options.forecaster, str)
    setup = DecidingSetup(
        identity=uuid.uuid4().hex,
        options=replace(
            options,
            policy=described("policy", options.policy, Policy, POLICIES),
            forecaster="auto" if has_own_forecaster else options.forecaster,
            switch_cost=engine.setting.fees,
        ),
        has_own_forecaster=has_own_forecaster,
        promises=Promises(**{each.name: getattr(oracle, each.name) for each in fields(Promises)}),
        domain=oracle.domain if isinstance(oracle.domain, str) else None,
        solver=solver_name(oracle),
        takes_request=oracle.takes_request,
        problem=recipe_of(oracle),
        # An instance that only numbers its items may count from 1, as its answers do.
        numbering=None if oracle.items else getattr(problem_behind(oracle), "items", None),
        calls=calls,
        layout=layout,
    )
    with Journal.created(path) as journal:
        journal.append("start", setup)
        rounds = Rounds(journal, setup, oracle)
        if named_zone is not None:
            rounds.timeline.store_zone(named_zone, is_named=True)
        if history is not None:
            learner = RunLearner(rounds, policy=options.policy, forecaster=options.forecaster)
            add_history(DecidingAsks(rounds), learner, history, features=features, hints=hints)
            learner.save()
            learner.close()
    return options


def _usual_feedback(history: CostHistory) -> str:
    """A history that has only some items' costs in each round shows what the run will be told."""
    if totals_for(history, None) is not None:
        return "total"
    return "used" if history.missing and not has_gaps_to_fill(history) else "full"
