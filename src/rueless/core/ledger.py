"""The asks that wait for their tell."""

import re
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from rueless.core.errors import InputError
from rueless.core.wording import counted, listed, quoted

Ticket = TypeVar("Ticket")


@dataclass
class Ledger(Generic[Ticket]):
    """Gives each ask an id, and keeps its ticket until it is told. A ticket is whatever the tell needs to know."""

    prefix: str
    issued: int = 0
    open: dict[str, Ticket] = field(default_factory=dict)

    def add(self, ticket: Ticket) -> str:
        self.issued += 1
        key = f"{self.prefix}{self.issued}"
        self.open[key] = ticket
        return key

    def find(self, proposal: object) -> tuple[str, Ticket]:
        """The id and ticket of a proposal, or of its id. The ask stays open."""
        key = getattr(proposal, "id", proposal)
        if not isinstance(key, str):
            raise InputError(f"tell takes what ask returned, or its id, first; got {quoted(proposal)}.")
        if key in self.open:
            return key, self.open[key]
        number = re.fullmatch(rf"{self.prefix}([1-9][0-9]{{0,18}})", key)
        if number and int(number[1]) <= self.issued:
            raise InputError(f"Ask {quoted(key)} has been told already. Each ask is told once.")
        waiting = f"{counted(len(self.open), 'open ask')}: {listed(self.open)}" if self.open else "no open ask"
        raise InputError(f"No ask has the id {quoted(key)}. This learner has {waiting}.")

    def close(self, key: str) -> None:
        del self.open[key]
