"""A live ordering run. It takes the lock and opens the transactions, within which the other modules here work."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal

import numpy as np

from rueless.core.cells import Verbatim
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.wording import check_unicode, quoted
from rueless.decide.rounds.inputs import NO_INPUTS, RoundInputs
from rueless.formats.tables.table import ReadOptions, Table
from rueless.order.finding.search import RecallAssurance
from rueless.order.given import RowValues
from rueless.order.labels import ClassNames
from rueless.order.predictions import Predictions
from rueless.order.screening.notes import new_wild_notes, wild_notes
from rueless.order.stopping.rule import Assurance
from rueless.order.suspects import LIKELY, Suspect
from rueless.order.tags import TagSets, tags_in
from rueless.runs.asks import checked_count, checked_key
from rueless.runs.layout import NO_FLAGS
from rueless.runs.live import LiveRun, Notify, warn
from rueless.runs.ordering import telling, views
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.batches import more_rows_in
from rueless.runs.ordering.export import results_table
from rueless.runs.ordering.figures import error_figures, stopping_of, team_figures
from rueless.runs.ordering.intake import add_rows
from rueless.runs.ordering.learner import RunLearner, rehearse
from rueless.runs.ordering.records import OrderingSetup, RowBatch
from rueless.runs.ordering.sheets import LabelSheets
from rueless.runs.store.journal import Journal
from rueless.runs.views import Answer, FoundAnswers, Proposal, Review, Status, searched

MEND_A_SLIP = "If it is a slip, tell the right label with --correct. If it is true, tell it again with --correct."


class OrderingRun(LiveRun):
    """Its file holds the rows, the plan and the labels, from which the model is built again."""

    job: Literal["order"] = "order"
    _asks: OrderingAsks

    def __init__(
        self, journal: Journal, setup: OrderingSetup, *, model: Any = None, policy: Any = None, embed: Any = None
    ) -> None:
        """``embed`` is the user's function from texts to vectors, for rows that are added."""
        super().__init__(OrderingAsks(journal, setup, model), setup.identity, setup.layout)
        self._learner, self._text = RunLearner(self._asks, policy), setup.text
        self._searched_text = cache(partial(views.searched_text, self._asks))
        self.is_search = setup.options.find is not None
        self.hides_guesses, self._embed = setup.options.hides_guesses, embed

    @property
    def is_of_classes(self) -> bool:
        return self._asks.is_of_classes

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
        """``notify`` is taken as in a deciding run, though no ask for a row has anything to note."""
        if given := list(inputs.given()):
            raise InputError(f"The {given[0]} of an ask is for a deciding run, and this run orders rows. Leave it out.")
        if again:
            raise InputError("Only a round of a deciding run can be asked again. To change a label, correct it.")
        asks, count, key = self._asks, checked_count(count), checked_key(key)
        if row is not None and count > 1:
            raise InputError("An ask for a given row is for that one. Leave out the count.")
        # The slow part of opening is done before the other processes are made to wait.
        with self._transaction(writes=False):
            if entries := asks.asked_before(key, by, row):
                return list(map(asks.proposal_of, entries))
            self._learner.prepare()
        with self._writing():
            name, wanted = asks.pool.team.known_as(by), None if row is None else asks.row_named(row)
            entries = asks.asked_before(key, by, row) or self._learner.ask(count, key, name, wanted)
            return list(map(asks.proposal_of, entries))

    def tell(self, answers: Iterable[Answer], *, correct: bool = False, notify: Notify = warn) -> int:
        """Store all the answers, or none. Returns how many labels were new."""
        with self._naming_wild_labels(notify) as wild, self._writing():
            return telling.tell(self._asks, answers, correct=correct, is_wild=wild.__contains__)

    def add_classes(self, classes: Any) -> int:
        """Returns how many were new."""
        with self._writing():
            return self._asks.add_classes(classes)

    def suspects(self) -> list[Suspect]:
        with self._transaction(writes=False):
            return self._learner.suspects()

    def shown_suspects(self, most: int) -> list[dict[str, Any]]:
        """As the command and HTTP give them, with each row's id and key."""
        found, asks = self.suspects()[:most], self._asks
        with self._transaction(writes=False):
            keys = asks.pool.keys
            return [
                {
                    "id": asks.id_of(each.row),
                    "key": keys[each.row] if keys else None,
                    **vars(each),
                    "guess": None if each.guess != each.guess else each.guess,
                }
                for each in found
            ]

    def skip(self, proposal: Proposal | str) -> None:
        with self._writing():
            self._asks.skip(proposal)

    def add(self, X: Any, given: RowValues | None = None, embed: Any = None) -> int:
        """Add rows, which may be a batch from `rows_in`. Returns how many were new."""
        with self._naming_wild_labels(warn), self._writing():
            said = self._text_notes()
            added = add_rows(
                self._asks, self._learner, X, given or RowValues(), self._embed if embed is None else embed
            )
            notes = [note for note in self._text_notes() if note not in said] if added else []
        for note in notes:
            warn(note)
        return added

    def predict(self) -> Predictions:
        with self._transaction(writes=False):
            return self._learner.predict()

    def assurance(self) -> Assurance | RecallAssurance | None:
        if not self._asks.setup.options.stops_early:
            return None
        with self._transaction(writes=False):
            return self._learner.engine_for_guesses().assurance()

    def status(self) -> Status:
        asks, learner = self._asks, self._learner
        with self._transaction(writes=False):
            figures, stopping = error_figures(asks, learner), stopping_of(asks, learner)
            notes: list[str] = [stopping.standing] if stopping.standing else []
            of_team, on_team = team_figures(asks.pool.team)
            notes += [*on_team, *asks.numbering().notes]
            notes += wild_notes(learner.find_wild(), asks.row_name, f"It does not count in the loss. {MEND_A_SLIP}")
            return replace(asks.status(self.job), figures=figures | stopping.figures | of_team, notes=notes)

    def stopping_note(self) -> str | None:
        """Where a run that stops early stands, in words."""
        with self._transaction(writes=False):
            return stopping_of(self._asks, self._learner).standing

    def labels_to_come(self) -> int:
        """About how many more the run will ask for."""
        with self._transaction(writes=False):
            engine = self._learner.engine_for_guesses()
            return min(engine.to_ask(), (engine.staging and engine.staging.needed()) or len(engine.features))

    def feature_notes(self) -> list[str]:
        with self._transaction(writes=False):
            return list(self._learner.features().notes)

    def classes(self) -> list[Any]:
        """Those among the labels, each in its first spelling. A run of amounts has none."""
        with self._transaction(writes=False):
            kind = self._asks.numbering()
            return kind.names if isinstance(kind, ClassNames) else []

    def new_classes(self, label: str) -> list[Any]:
        """Those of a label's classes that have not been met, unless none has."""
        with self._transaction(writes=False):
            kind = copy.deepcopy(self._asks.numbering())
        assert isinstance(kind, ClassNames)
        known = len(kind.names)
        kind.number(Verbatim(label))
        return kind.names[known:] if known else []

    def likeliest(self, id: str) -> list[Any]:
        """The classes, the likeliest for a row first. Where its guess is hidden, they come by how common they are."""
        with self._transaction(writes=False):
            if not isinstance(kind := self._asks.numbering(), ClassNames):
                return []
            ranked = self._learner.engine_for_guesses().likeliest(self._asks.subject_of(id, None))
            counts = Counter[float]()
            for label, count in Counter(self._asks.pool.labels.values()).items():
                for each in tags_in(kind.number(label)) if isinstance(kind, TagSets) else [kind.number(label)]:
                    counts[each] += count
            numbers = [*ranked, *(each for each, _ in counts.most_common()), *range(len(kind.names))]
            return [kind.names[each] for each in dict.fromkeys(map(int, numbers))]

    def queued_suspects(self) -> list[dict[str, str]]:
        """The labels that are likely to be slips, in the form of `PoolOverview.queue`."""
        found = [each for each in self.suspects() if each.score >= LIKELY]
        with self._transaction(writes=False):
            return [
                views.queued(self._asks, each.row, f"Its label, {quoted(each.label)}, may be a slip.")
                for each in found
                if each.row not in self._asks.pool.team.disputed
            ]

    def labels(self) -> list[Any]:
        with self._transaction(writes=False):
            return list(self._asks.pool.labels.values())

    def typed_value(self, text: str, reading: ReadOptions = NO_FLAGS) -> Any:
        """A label as a person typed it."""
        if not self.is_of_classes:
            return self.layout.typed_number(text, reading, if_word="Words need the model 'classes'.")
        check_unicode(text)
        if text.strip() in self.layout.markers(reading) and text.strip() not in (
            self._asks.setup.options.classes or ()
        ):
            mend = " If it is a class, pass --missing ''." if text.strip() else ""
            raise InputError(
                f"The label {quoted(text)} means missing. Leave the ask open until its class is known.{mend}"
            )
        return Verbatim(text.strip())

    def rows_in(self, table: Table) -> RowBatch:
        """More rows for the pool, read as its first table was."""
        with self._transaction(writes=False):
            return more_rows_in(table, self._asks.pool, self._asks.roles, self._asks.new_labels())

    def open_rows(self) -> dict[str, tuple[str | None, str | None]]:
        """The ids of the rows that wait for their labels, in the pool's order, each with its ask's key and labeller."""
        asks = self._asks
        with self._transaction(writes=False):
            latest = asks.pool.latest_asks
            return {
                asks.ask_id(row, turn): (latest[row].key, latest[row].record.by)
                for row, turn in sorted(asks.pool.team.holds.items())
            }

    def answer(self, id: str) -> views.RowAnswer:
        with self._transaction(writes=False):
            row = self._asks.subject_of(id, None)
            return views.row_answer(self._asks, row, self._asks.turn_of(row, id, None))

    def answers(self, search: str, page: slice) -> FoundAnswers:
        """The rows that were told or skipped, newest first, and last any labels that were in hand."""

        def text_of(row: int) -> str:
            return f"{self._searched_text(row)} {folded(str(pool.labels.get(row, 'skipped')))}"

        with self._transaction(writes=False):
            pool = self._asks.pool
            found = searched([*reversed(pool.answered), *sorted(pool.in_hand - pool.answered.keys())], search, text_of)
            return FoundAnswers(len(found), [views.row_answer(self._asks, row) for row in found[page]])

    def overview(self) -> views.PoolOverview:
        with self._transaction(writes=False):
            return views.overview_of(self._asks, self._learner)

    def review(self) -> Review:
        from rueless.runs.ordering.review import Course, search_so_far, what_next

        with self._transaction(writes=False):
            next_step = what_next(self._asks, self._learner)
            if self.is_search:
                replay = search_so_far(self._asks, self._learner)
                return Review(replay=replay, source=self.path.name, next_step=next_step)
            course = Course(self._asks, self._learner)
        target = self._asks.roles.target
        about: dict[str, Any] = {"row_names": course.row_names, "target": target, "promises": course.promises}
        return Review(replay=course.replay(), source=self.path.name, next_step=next_step, **about)

    def warm_up(self) -> None:
        """Load and compile what the first asks and tells will need. It stores nothing."""
        with self._transaction(writes=False):
            engine = self._learner.prepare()
            if engine.remaining and engine.told:
                engine.predict_all(np.array([engine.is_waiting.argmax() if engine.staging else engine.next_row()]))
                self._learner.keep_snapshot()
        with self._lock:
            self._journal.write_spares()
        rehearse(engine)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A write transaction. If its labels complete a promise on the errors, that is stored with them.

        A journal that has no record of its promises yet is given one first.
        """
        with self._transaction():
            if self._asks.pool.promised is None:
                self._learner.store_promises()
            yield
            self._learner.store_promises()

    @contextmanager
    def _naming_wild_labels(self, notify: Notify) -> Iterator[set[int]]:
        """Notify of each label that the block shows to be wild, which means far from what the other rows suggest.

        It does so after the block's transaction, since a warning may be raised as an error. The block is given the rows
        whose labels were wild before it.
        """
        with self._lock:
            with self._transaction(writes=False):
                aside = self._learner.find_wild()
            yield {each.row for each in aside}
            before = [each for each in aside if not each.is_tentative]
            with self._transaction(writes=False):
                wild = self._learner.find_wild()
                named = {each.row for each in before if self._asks.pool.labels[each.row] == each.label}
            for note in new_wild_notes(wild, named, self._asks.row_name, MEND_A_SLIP):
                notify(note)

    def _text_notes(self) -> list[str]:
        """They say what part of the pool's free text is not read."""
        return self._text.notes(self._asks.pool.columns, self._asks.pool.sentences)

    def _catch_up(self) -> None:
        self._asks.catch_up()

    def _forget(self) -> None:
        self._asks.forget()
        self._learner.forget()

    def _sheets(self) -> LabelSheets:
        return LabelSheets(self._asks)

    def _exported(self) -> Table:
        return results_table(self._asks, self._learner.predict(), self._learner.suspects())
