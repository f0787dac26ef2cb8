"""A live run's items and its solver, which is built or asked for only when the first call comes."""

import copy
from typing import Any, NoReturn

from rueless.core.arrays import Floats
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.wording import quoted
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, checked_oracle
from rueless.decide.solving.variant import FlexibleSolver, Posed, ReadAnswer, Request, Variant, carried_over, posed
from rueless.decide.widening import new_names, renamed, with_items
from rueless.runs.deciding.setup import DecidingSetup


class RunSolver(FlexibleSolver):
    """Stands for a run's solver in its oracles.

    Attributes:
        first: The oracle at the start. It has the items' names, even where they are only an instance's numbers.
        oracle: The same, with the items that have been added since.
        nameless: As ``oracle``, but it has names only if the run's own oracle had. A table is matched to it, since
            a table for items without names goes by the order of its columns.
    """

    def __init__(self, setup: DecidingSetup, given: Any) -> None:
        self._setup, self.__qualname__, self._added = setup, setup.solver, list[Any]()
        if setup.domain is None and not isinstance(given, Oracle):
            raise InputError("This run's costs lie in a cone. Give its Oracle again: open_run(path, solver=...).")
        self.nameless = self._promised = Oracle(self, domain=setup.domain or given.domain, **vars(setup.promises))
        self.oracle = self.first = copy.copy(self.nameless)
        self.first.items = self.nameless.items or setup.numbering
        self._solve: Any = None
        self._real: Oracle | None = None
        self._takes_request = setup.takes_request

    def __call__(self, weights: Floats) -> Any:
        return self.posed(self.oracle, Variant(weights.size)).solve(weights)

    @property
    def is_at_hand(self) -> bool:
        return self._solve is not None or self._setup.problem is not None

    def use(self, given: Any, *, takes_request: bool | None = None) -> None:
        """Take the user's solver, as its `Oracle` or just its function."""
        if given is not None and not callable(given):
            for name in vars(self._setup.promises):
                promised = getattr(self._promised, name), getattr(self.nameless, name)
                if getattr(checked_oracle(given), name) not in promised:
                    raise InputError(f"This is not the run's solver: its {name} differs from that at the start.")
            given, takes_request = given.solve, given.takes_request
        self._takes_request = self._takes_request if takes_request is None else takes_request
        self._solve, self._real = given, None

    def catch_up(self, added: list[Any]) -> None:
        """``added`` holds what was given each time that items were added to the run."""
        if len(added) != len(self._added):
            self._added = added
            names = tuple(str(name) for items in added for name in items)
            self.oracle, self.nameless = (
                renamed(each, names) if names else each for each in (self.first, self._promised)
            )

    def not_held(self, items: Any) -> Any:
        """Without the items that the run has. In a mapping, those are the ones that were added with the same value."""
        if isinstance(items, list):
            held = set(map(item_key, self.oracle.items or ()))
            return [each for each in items if item_key(str(each)) not in held]
        if isinstance(items, dict):
            mappings = (each for each in self._added if isinstance(each, dict))
            added = {item_key(name): [value] for each in mappings for name, value in each.items()}
            return {name: value for name, value in items.items() if added.get(item_key(name)) != [value]}
        return items

    def real(self) -> Oracle:
        """The oracle that does the solving, with all the items so far."""
        # Another thread may add items while the oracle is being built.
        added, real = self._added, self._real
        if real is None or real.dim != self.first.dim + sum(map(len, added)):
            real = copy.copy(self._promised)
            real.solve, real.takes_request = self._solve or self._built_in(), self._takes_request
            for items in added:
                real = with_items(real, items)
            self._real = real
        return real

    def posed(self, oracle: Oracle, variant: Variant) -> Posed:
        return posed(self.real(), variant)

    def with_items(self, oracle: Oracle, items: Any) -> Oracle:
        return renamed(oracle, new_names(oracle, items))

    def carried_over(self, before: Request, request: Request, override: Point | None) -> dict[str, Any]:
        return carried_over(self.real(), before, request, override)

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        solve = self.real().solve if self.is_at_hand else None
        return solve.read_answer(given) if isinstance(solve, FlexibleSolver) else None

    def _built_in(self) -> Any:
        from rueless.runs.deciding.recipes import problem_of

        if self._setup.problem is None:
            self.refuse()
        return problem_of(self._setup.problem).oracle().solve

    def refuse(self) -> NoReturn:
        raise InputError(
            Note(
                f"This run has your own solver, {quoted(self._setup.solver)}, and a run never loads code by itself.",
                flags="Give it again, as --solver or --solver-command, or as open_run(path, solver=...).",
            )
        )
