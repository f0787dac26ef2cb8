"""Choosing the next row."""

from abc import ABC, abstractmethod

import numpy as np

from rueless.core.arrays import Flags, Ints


class Picker(ABC):
    """Chooses the next row to predict, and may adapt to the labels as they are told.

    Its choice depends only on the labels told, in their order, and on the rows that wait.
    """

    @abstractmethod
    def pick(self, is_waiting: Flags) -> int:
        """One of the waiting rows. A row that has stopped waiting never waits again."""

    @abstractmethod
    def learn(self, row: int, label: float) -> None: ...


class PlannedOrder:
    """Rows in a fixed order."""

    def __init__(self, order: Ints) -> None:
        self.order, self._place = order, 0

    def first(self, is_waiting: Flags) -> int:
        while not is_waiting[self.order[self._place]]:
            self._place += 1
        return int(self.order[self._place])

    def front(self, is_waiting: Flags, most: int) -> Ints:
        self.first(is_waiting)
        reach = most
        while True:
            rows = self.order[self._place : self._place + (reach := 2 * reach)]
            if np.count_nonzero(is_waiting[rows]) >= most or rows.size < reach:
                return rows[is_waiting[rows]][:most]
