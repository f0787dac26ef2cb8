"""A live deciding run. It takes the locks and opens the transactions, within which the other modules here work."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rueless.core.edge_names import has_directions
from rueless.core.errors import InputError
from rueless.core.json_values import as_json
from rueless.core.notes import Note
from rueless.core.notices import announced_if_slow, logger
from rueless.core.zones import Zone
from rueless.decide.alerts.watch import alert_note
from rueless.decide.outlook.outlook import Outlook
from rueless.decide.rounds.inputs import NO_INPUTS, RoundInputs
from rueless.decide.solving.oracle import Oracle
from rueless.decide.widening import held_items, with_items
from rueless.formats.histories.history import CostHistory
from rueless.formats.tables.table import ReadOptions, Table
from rueless.formats.tables.writer import write_table
from rueless.runs.asks import NO_LABELLERS, checked_count, checked_key
from rueless.runs.deciding import views
from rueless.runs.deciding.alerts import alerts_of
from rueless.runs.deciding.asking import asked_before, check_are_named, notes_on_features, to_decide_again
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.calendar import RunCalendar
from rueless.runs.deciding.draft import DraftAsk
from rueless.runs.deciding.export import is_an_outlook, rounds_table
from rueless.runs.deciding.learner import RunLearner
from rueless.runs.deciding.notes import doubts_of, notes_on_overrides, notes_on_tell, status_notes
from rueless.runs.deciding.records import ITEMS_KEY, AddedItems
from rueless.runs.deciding.rounds import Rounds
from rueless.runs.deciding.setup import DecidingSetup
from rueless.runs.deciding.sheets import CostSheets
from rueless.runs.deciding.zones import check_fits, zone_notes
from rueless.runs.layout import NO_FLAGS
from rueless.runs.live import LiveRun, Notify, warn
from rueless.runs.store.journal import Journal
from rueless.runs.views import Answer, FoundAnswers, Proposal, Review, Status, searched

if TYPE_CHECKING:
    from rueless.runs.deciding.rivals import Rivals

# How often an ask starts again because the run changed while the solver worked. Then it makes the others wait.
_ATTEMPTS = 5
_SOLVER_PATIENCE = 3.0


class DecidingRun(LiveRun):
    """Only an ask and the regret need the solver. What reads a history is imported on use, since most commands do not.

    Attributes:
        problem: The name of the class of its built-in problem. None for the user's own solver.
    """

    job: Literal["decide"] = "decide"
    _asks: DecidingAsks

    def __init__(
        self, journal: Journal, setup: DecidingSetup, *, solver: Any = None, policy: Any = None, forecaster: Any = None
    ) -> None:
        self._rounds = Rounds(journal, setup, solver)
        super().__init__(DecidingAsks(self._rounds), setup.identity, setup.layout)
        self._learner = RunLearner(self._rounds, policy=policy, forecaster=forecaster)
        self.feedback, self.problem = setup.options.feedback, setup.solver if setup.problem else None
        # The solver serves one thread at a time. This lock is taken before a transaction, never within one.
        self._solver_lock, self._warming = threading.RLock(), threading.Lock()
        # What was played may be corrected, so the texts are kept only until the next entry.
        self._searched_texts = lru_cache(1)(lambda _head: cache(partial(views.searched_text, self._asks)))

    @property
    def oracle(self) -> Oracle:
        """It states the solver's promises, and has every item that the run has seen added."""
        return self._rounds.oracle

    @property
    def names(self) -> tuple[str, ...]:
        return self._rounds.names

    def use_solver(self, solver: Any, *, takes_request: bool | None = None) -> None:
        with self._transaction(writes=False):
            self._rounds.solver.use(solver, takes_request=takes_request)

    def close(self) -> None:
        with self._lock:
            try:
                self._learner.close()
            finally:
                self._forget()
                super().close()

    def ask(
        self,
        count: int,
        key: object = None,
        inputs: RoundInputs = NO_INPUTS,
        notify: Notify = warn,
        *,
        again: bool = False,
        by: object = None,
        row: object = None,
    ) -> list[Proposal]:
        if by is not None or row is not None:
            raise InputError(NO_LABELLERS)
        check_are_named(self._asks, inputs)
        count, key = checked_count(count), checked_key(key)
        # The slow part of opening is done before the other processes are made to wait.
        with self._transaction(writes=False):
            if not again and (proposals := asked_before(self._asks, key, inputs)):
                return proposals
            if not self._rounds.solver.is_at_hand:
                self._rounds.solver.refuse()
            notes = notes_on_features(inputs, self._learner.catch_up(), self._rounds.timeline)
        with announced_if_slow("Still waiting for the solver.", after=_SOLVER_PATIENCE), self._solver_lock:
            proposals = self._decide(count, key, inputs, again=again)
        for note in notes:
            notify(note)
        return proposals

    def _decide(self, count: int, key: str | None, inputs: RoundInputs, *, again: bool) -> list[Proposal]:
        """The solver works outside any transaction, so that a slow or hung one holds up no tell."""
        asks = self._asks

        def new_draft() -> DraftAsk:
            earlier = to_decide_again(asks, key, inputs, count) if again else None
            return DraftAsk(self._rounds, self._learner, count, key, inputs, earlier=earlier)

        for _ in range(_ATTEMPTS):
            with self._transaction(writes=False):
                if not again and (proposals := asked_before(asks, key, inputs)):
                    return proposals
                draft = new_draft()
            draft.solve()
            with self._transaction():
                if draft.is_up_to_date:
                    return list(map(asks.proposal_of, draft.store()))
            logger.info("The run changed while the solver worked, so the ask starts again.")
        with self._transaction():
            if not again and (proposals := asked_before(asks, key, inputs)):
                return proposals
            draft = new_draft()
            draft.solve()
            return list(map(asks.proposal_of, draft.store()))

    def tell(self, answers: Iterable[Answer], *, correct: bool = False, notify: Notify = warn) -> int:
        """Store all the answers, or none. Returns how many were new."""
        with self._lock:
            with self._transaction(writes=False):
                engine = self._learner.if_at_hand()
                before = {each["code"] for each in engine.alerts()} if engine else set()
            with self._transaction():
                is_new = self._asks.tell(answers, correct=correct)
            # A warning may be raised as an error, which must not undo the tell.
            with self._transaction(writes=False):
                engine = self._learner.if_at_hand()
                notes = [note for subject in is_new for note in notes_on_tell(self._asks, engine, subject)]
                notes += [
                    alert_note(each) for each in (engine.alerts() if engine else ()) if each["code"] not in before
                ]
        for note in notes:
            notify(note)
        return sum(is_new.values())

    def add(self, costs: Any, features: Any = None) -> int:
        """Learn from past rounds. Returns how many were new."""
        from rueless.replay.inputs import as_table, is_table
        from rueless.runs.deciding.intake import add_history
        from rueless.runs.deciding.tables import read_like_first

        if isinstance(costs, list | tuple | np.ndarray) and len(costs):
            self._asks.check_is_named(costs[0], "costs")
        table = as_table(costs) if is_table(costs) else None
        with self._transaction():
            before = doubts_of(self._learner.catch_up())
            history = costs if table is None else read_like_first(table, self._rounds)
            added = add_history(self._asks, self._learner, history, features=features)
            doubts = [doubt for doubt in doubts_of(self._learner.catch_up()) if doubt not in before]
        for doubt in doubts:
            warn(doubt)
        return added

    def add_items(self, items: Any) -> int:
        """Returns how many were new."""
        items = as_json(held_items(items))
        solver = self._rounds.solver
        with self._transaction():
            if items and not (items := solver.not_held(items)):
                return 0
            # Whatever would refuse the items does so here, before they are stored.
            with_items(solver.real() if solver.is_at_hand else solver.nameless, items)
            self._learner.catch_up().fork().add_items(items)
            self._journal.append("items", AddedItems(items=items), key=ITEMS_KEY)
            self._catch_up()
            self._learner.save()
        return len(items)

    def set_zone(self, name: str) -> None:
        zone, timeline = Zone.named(name), self._rounds.timeline
        with self._transaction(writes=False):
            if timeline.calendar.is_zone_named and timeline.calendar.zone == zone:
                return
        with self._transaction():
            check_fits(timeline, zone)
            timeline.store_zone(zone, is_named=True)

    def status(self) -> Status:
        # Warming up is waited for, since it ends. An ask is not, since it may hang.
        with self._warming:
            is_free = self._solver_lock.acquire(timeout=_SOLVER_PATIENCE)
        try:
            with self._transaction(writes=False):
                status, engine = self._asks.status(self.job), self._learner.catch_up().fork()
                notes = status_notes(self._rounds, engine, is_solver_free=is_free)
                notes += zone_notes(self._rounds.timeline, self.names)
                alerts = alerts_of(self._asks, engine)
            summary = engine.summary(may_solve=is_free and self._rounds.solver.is_at_hand)
        finally:
            if is_free:
                self._solver_lock.release()
        figures, notes = {"observed": engine.state.observed, **vars(summary)}, [*notes_on_overrides(summary), *notes]
        notes = [*map(alert_note, alerts), *notes]
        if (versus := summary.versus_current) is not None:
            figures["versus_current"], notes = dict(vars(versus)), [versus.conclusion, *notes]
        return replace(status, figures=figures, notes=notes, alerts=alerts)

    def predict(self, inputs: RoundInputs = NO_INPUTS, key: object = None, notify: Notify = warn) -> Outlook:
        """A ``key`` that is a date serves as the time, as in an ask."""
        check_are_named(self._asks, inputs)
        with self._transaction(writes=False):
            engine, timeline = self._learner.catch_up().fork(), self._rounds.timeline
            notes = notes_on_features(inputs, engine, timeline)
            inputs = replace(inputs, time=timeline.calendar.time_of(checked_key(key), inputs.time))
        for note in notes:
            notify(note)
        return engine.predict(inputs)

    def write_outlook(self, header: list[str], rows: list[list[Any]], path: Path) -> list[str]:
        """Write the ranges or the scenarios, and return notes. Only an earlier table of either kind is replaced."""
        if self._has_content(path) and not is_an_outlook(path):
            raise InputError(f"{path} exists, and holds no earlier forecast. Delete it, or give another name.")
        return write_table(self.layout.table_of(header, rows), path)

    def gaps(self) -> int:
        """How many of the costs are stand-ins for missing ones."""
        with self._transaction(writes=False):
            return self._rounds.gaps()

    def zone_notes(self) -> list[str]:
        with self._transaction(writes=False):
            return zone_notes(self._rounds.timeline, self.names)

    def learner_notes(self) -> list[str]:
        """What there is to say of wild costs, the forecaster and the features."""
        with self._transaction(writes=False):
            engine = self._learner.catch_up()
            return [*doubts_of(engine), *engine.notes()]

    def typed_value(self, text: str, reading: ReadOptions = NO_FLAGS) -> float:
        return self.layout.typed_number(text, reading)

    def time_in(self, text: str | None, date_format: str) -> str | None:
        """The time that a key or a typed time stands for under another format than the run's, if any."""
        return RunCalendar(date_format=date_format).time_in(text and text.strip())

    def history_in(self, table: Table) -> CostHistory:
        from rueless.formats.histories.reader import costs_from
        from rueless.runs.deciding.tables import read_like_first

        with self._transaction(writes=False):
            table = read_like_first(table, self._rounds)
        return costs_from(table, directed=has_directions(self.names), notes_empty_items=False)

    def costs_in(self, table: Table, proposal: str | None, key: str | None = None) -> dict[str, float]:
        """The costs that a table gives for the round of an ask, by name."""
        from rueless.runs.deciding.tables import round_costs

        if self.feedback == "total":
            raise InputError(
                Note(
                    "This run learns from each decision's total alone.",
                    flags="Give it as --value, or name its column with --column total=NAME.",
                )
            )
        with self._transaction(writes=False):
            ask = self._rounds.ask(self._asks.subject_of(proposal, checked_key(key)))
            return round_costs(table, self._rounds, self._rounds.timeline.moment_of(ask), ask.key)

    def outcome_in(self, table: Table, proposal: str | None, key: str | None) -> tuple[Any, dict[str, float] | None]:
        """What a table says of an ask's round: its costs or its total and, in a log of purchases, what was played."""
        from rueless.runs.deciding.tables import round_purchases

        with self._transaction(writes=False):
            ask = self._rounds.ask(self._asks.subject_of(proposal, checked_key(key)))
            purchases = round_purchases(table, self._rounds, self._rounds.timeline.moment_of(ask), ask.key)
        return purchases or (self.costs_in(table, proposal, key), None)

    def played_in(self, table: Table, proposal: str | None, key: str | None) -> dict[str, float]:
        """The amounts that a table gives for the round of an ask, by name."""
        from rueless.runs.deciding.tables import round_amounts

        with self._transaction(writes=False):
            ask = self._rounds.ask(self._asks.subject_of(proposal, checked_key(key)))
            return round_amounts(table, self._rounds, self._rounds.timeline.moment_of(ask), ask.key)

    def current_in(self, table: Table, key: str | None, time: str | None) -> dict[str, float]:
        """The same for the round with this key or time, which need not have been asked yet."""
        from rueless.runs.deciding.tables import round_amounts

        with self._transaction(writes=False):
            moment = self._rounds.timeline.calendar.moment_of(key := checked_key(key), time)
            return round_amounts(table, self._rounds, moment, key)

    def inputs_in(
        self, key: str | None, time: str | None, *, features: Sequence[Table] = (), hint: Table | None = None
    ) -> RoundInputs:
        """The features and the hint that these tables give for the round with this key or time."""
        if not features and hint is None:
            return RoundInputs(time=time)
        from rueless.runs.deciding.tables import round_costs, round_features

        with self._transaction(writes=False):
            moment = self._rounds.timeline.calendar.moment_of(key := checked_key(key), time)
            values = round_features(features, self._rounds, moment, key)
            hinted = None if hint is None else round_costs(hint, self._rounds, moment, key)
        return RoundInputs(time=time, features=values or None, hint=hinted)

    def missing_features(self) -> dict[str, None]:
        """Every feature that the run has been given, as missing."""
        with self._transaction(writes=False):
            return dict.fromkeys(self._learner.catch_up().state.features.are_categories)

    def answer(self, id: str) -> views.RoundAnswer:
        with self._transaction(writes=False):
            return views.round_answer(self._asks, self._asks.subject_of(id, None))

    def answers(self, search: str, page: slice) -> FoundAnswers:
        """The rounds that were told or skipped, newest first."""

        def text_of(subject: int) -> str:
            return f"{texts(subject)} {'told' if is_told[subject] else 'skipped'}"

        with self._transaction(writes=False):
            is_told, texts = self._journal.outcomes(), self._searched_texts(self._journal.head())
            found = searched(sorted(is_told, reverse=True), search, text_of)
            return FoundAnswers(len(found), [views.round_answer(self._asks, subject) for subject in found[page]])

    def overview(self) -> views.RoundsOverview:
        with self._transaction(writes=False):
            return views.overview_of(self._asks, self._learner.catch_up())

    def preview(self, answer: Answer) -> views.CostsPreview:
        with self._transaction(writes=False):
            return views.preview_of(self._asks, self._learner.catch_up(), answer)

    def amounts_in(self, id: str, played: Any) -> dict[str, float]:
        with self._transaction(writes=False):
            return views.amounts_in(self._asks, id, played)

    def compare(self, seconds: float) -> views.Comparison:
        """Work for about so long on the comparison with the simple rules. The next call goes on from there."""
        with self._solver_lock, self._transaction(writes=False):
            rivals = self._rivals
            is_done = rivals.catch_up(seconds)
            conclusion = rivals.verdict()[0].conclusion if is_done and rivals.engines and rivals.told else None
            by_round = {name: each.by_round.copy() for name, each in rivals.charges.items()}
        return views.Comparison(is_done=is_done, by_round=by_round, conclusion=conclusion)

    def review(self) -> Review:
        from rueless.runs.deciding.review import review_decisions

        with self._solver_lock, self._transaction(writes=False):
            return Review(replay=review_decisions(self._asks, self._learner), source=self.path.name)

    def warm_up(self) -> None:
        """Load and compile what the first asks and tells will need. It stores nothing."""
        with self._warming, self._solver_lock:
            with self._transaction(writes=False):
                engine = self._learner.catch_up().fork()
            # The user's own solver is not called without need.
            if self.problem is None:
                return
            # A problem may need a request.
            with suppress(InputError):
                for _ in range(2):
                    key, ask = engine.ask()
                    engine.tell(key, ask.drawn.amounts.sum() if self.feedback == "total" else np.ones(self.oracle.dim))

    @cached_property
    def _rivals(self) -> "Rivals":
        from rueless.runs.deciding.rivals import Rivals

        return Rivals(self._asks)

    def _catch_up(self) -> None:
        self._rounds.catch_up()

    def _forget(self) -> None:
        self._learner.forget()
        self._rounds.timeline.forget()

    def _sheets(self) -> CostSheets:
        return CostSheets(self._asks)

    def _exported(self) -> Table:
        return rounds_table(self._asks)
