"""Open sites, and serve every customer from one of them."""

import math
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.edge_names import edge_name, split_edge
from rueless.core.errors import InputError
from rueless.core.seeds import generator
from rueless.core.wording import listed, quoted
from rueless.decide.solving.oracle import MAX_ITEMS, Solution, item_names
from rueless.decide.solving.variant import ReadAnswer
from rueless.problems.graph_input import Edges, as_graph
from rueless.problems.problem import Problem, as_list, certified, checked_search, places_of, unit_free

_BOUND_STEPS = 60
# Costs passed over by one effort's descents, on a large instance.
_WORK = 200_000_000


class Facility(Problem):
    """Uncapacitated facility location. The items are the sites, whose weight is that of opening, and then the links.

    Greedy (Hochbaum, 1982) has ratio 1 + 1/2 + … + 1/customers for all weights. Each answer carries its own, from a
    Lagrangian bound. The answer maps each open site to its customers.

    Args:
        sites: The sites that may be opened.
        links: Who may serve whom, as edges between a site and a customer. Where customers are named like sites,
            write ``"site->customer"``.

    Example:
        >>> Facility(["A", "B"], ["A--x", "B--x", "A--y", "B--y"]).solve([5, 5, 1, 2, 4, 1]).answer
        {'B': ['x', 'y']}
    """

    request_keys: ClassVar[dict[str, str]] = {"customers": "customers"}

    def __init__(self, sites: Iterable[object], links: Edges, *, effort: int = 1, seed: int = 0) -> None:
        self._effort, self._seed = checked_search(effort, seed)
        self._label(sites)
        graph, rows = as_graph(links), {name: row for row, name in enumerate(self.items)}
        row_of = np.array([rows.get(str(node), -1) for node in graph.nodes])
        from_site, to_site = row_of[graph.tails] >= 0, row_of[graph.heads] >= 0
        unclear = ~from_site if graph.directed else (from_site == to_site) & ~(from_site & (graph.tails == graph.heads))
        if unclear.any():
            raise InputError(
                f"Link {quoted(graph.items[int(unclear.argmax())])} must join one site to one customer, and the sites "
                f"are {listed(self.items)}. Give every site its own item, for the cost of opening it; and if "
                "customers are named like sites, write links as 'site->customer'."
            )
        self._rows = row_of[np.where(from_site, graph.tails, graph.heads)]
        customers, self._columns = np.unique(np.where(from_site, graph.heads, graph.tails), return_inverse=True)
        self._customers = [graph.nodes[node] for node in customers]
        self._links = graph
        self._shape = len(rows), customers.size
        if math.prod(self._shape) > MAX_ITEMS:
            raise InputError(
                f"{len(rows):,} sites by {customers.size:,} customers are past the limit of {MAX_ITEMS:,}."
            )
        if np.unique(self._rows * customers.size + self._columns).size < self._rows.size:
            raise InputError("Two links join the same site and customer. Keep one of them.")
        self.items = item_names([*self.items, *graph.items])
        self.ratio = float((1 / np.arange(1, customers.size + 1)).sum())
        self.radius = math.sqrt(min(self._shape) + customers.size)
        self.arguments = {"sites": self._labels, "links": graph, "effort": effort, "seed": seed}

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        sites, is_wanted = self._shape[0], np.ones(self._shape[1], dtype=bool)
        if changes:
            is_wanted = np.isin(
                range(is_wanted.size), places_of(as_list(changes["customers"]), self._customers, "customer")
            )
        links = np.flatnonzero(is_open[sites:] & is_open[self._rows] & is_wanted[self._columns])
        if (stranded := np.setdiff1d(np.flatnonzero(is_wanted), self._columns[links])).size:
            raise InputError(f"No open site can serve {listed(self._customers[each] for each in stranded)}. Open one.")
        kept = np.unique(self._rows[links])
        return self._remade(sites=self._labels_at(kept), links=self._links.among(links)), np.append(kept, sites + links)

    def _extended(self, items: Any) -> Problem:
        links = [str(item) for item in items if split_edge(str(item))]
        sites = [*self._labels, *(item for item in items if not split_edge(str(item)))]
        return self._remade(sites=sites, links=self._links.joined(as_graph(links)) if links else self._links)

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        if not (isinstance(given, dict) and all(isinstance(each, list | tuple | set) for each in given.values())):
            return None
        items: list[Any] = list(given)
        for site, customers in given.items():
            items += [edge_name(site, customer, self._links.directed) for customer in customers]
        return ReadAnswer(items, None)

    def answer_for(self, vector: Floats) -> dict[object, list[object]]:
        is_open, is_link = np.split(self._chosen(vector), [self._shape[0]])
        sites, customers = self._rows[is_link], self._columns[is_link]
        if (wrong := np.flatnonzero(np.bincount(customers, minlength=self._shape[1]) != 1)).size:
            raise InputError(f"It must serve {quoted(self._customers[wrong[0]])} from exactly one site.")
        if (shut := sites[~is_open[sites]]).size:
            raise InputError(f"It serves from {quoted(self.items[shut[0]])}, but does not open that site.")
        return self._served(np.flatnonzero(is_open), sites[np.argsort(customers)])

    def _served(self, sites: Ints, served_by: Ints) -> dict[object, list[object]]:
        """Each open site's customers."""
        answer: dict[object, list[object]] = {self._labels[site]: [] for site in sites}
        for site, customer in zip(served_by.tolist(), self._customers, strict=True):
            answer[self._labels[site]].append(customer)
        return answer

    def _solve(self, weights: Floats) -> Solution:
        weights, sites = unit_free(weights), self._shape[0]
        opening, serving = weights[:sites], np.full(self._shape, np.inf)
        serving[self._rows, self._columns] = weights[sites:]
        is_open = _greedy(opening, serving)
        # No better answer pays this much for one link, so it stands in for a missing one.
        serving = np.minimum(serving, 2 * _cost(opening, serving, is_open) or 1.0)
        is_open, bound = self._improved(opening, serving, is_open)
        served_by = np.flatnonzero(is_open)[serving[is_open].argmin(axis=0)]
        vector = np.append(np.isin(np.arange(sites), served_by), served_by[self._columns] == self._rows).astype(float)
        answer = self._served(np.unique(served_by), served_by)
        return Solution(vector, answer=answer, ratio=certified(float(weights @ vector), bound, self.ratio))

    def _improved(self, opening: Floats, serving: Floats, best: Flags) -> tuple[Flags, float]:
        """Descend from greedy's sites, from those that the bound's prices favour, and from random changes."""
        if not self._effort:
            return best, float(serving.min(axis=0).sum() + opening.min())
        best, random = _descended(opening, serving, best), generator(self._seed)
        least = _cost(opening, serving, best)
        bound, start = _lower_bound(opening, serving, least)
        for _ in range(self._effort * min(2 + opening.size // 5, 20, 1 + _WORK // (serving.size * int(best.sum())))):
            if bound >= least * (1 - 1e-10):
                break
            found = _descended(opening, serving, start) if start.any() else best
            if (cost := _cost(opening, serving, found)) < least:
                best, least = found, cost
            start = np.where(best, random.random(best.size) < 0.6, random.random(best.size) < 2 / best.size)
        return best, bound


def _cost(opening: Floats, serving: Floats, is_open: Flags) -> float:
    return float(opening @ is_open + serving[is_open].min(axis=0).sum())


def _greedy(opening: Floats, serving: Floats) -> Flags:
    """Serve the group with the least cost a customer, until none is left."""
    ranked = np.argsort(serving, axis=1, kind="stable")
    costs, is_open = np.take_along_axis(serving, ranked, axis=1), np.zeros(opening.size, dtype=bool)
    waiting, nearest = np.ones(serving.shape[1], dtype=bool), np.full(serving.shape[1], np.inf)
    while waiting.any():
        kept = waiting[ranked]
        ranked, costs = ranked[kept].reshape(opening.size, -1), costs[kept].reshape(opening.size, -1)
        prices = (opening[:, None] + costs.cumsum(axis=1)) / np.arange(1, costs.shape[1] + 1)
        prices[is_open] = np.inf
        site, last = np.unravel_index(prices.argmin(), prices.shape)
        # Prices only rise, so all whom an open site serves for less can go at once.
        if (served := waiting & (nearest <= prices[site, last]) & (nearest < np.inf)).any():
            waiting &= ~served
        else:
            is_open[site], nearest = True, np.minimum(nearest, serving[site])
            waiting[ranked[site, : last + 1]] = False
    return is_open


def _descended(opening: Floats, serving: Floats, is_open: Flags) -> Flags:
    """Open, close or swap one site, the best move first, until none saves anything."""
    is_open, customers = is_open.copy(), np.arange(serving.shape[1])
    while True:
        opened = np.flatnonzero(is_open)
        near = serving[opened]
        owner: Ints = near.argmin(axis=0)
        first = near[owner, customers]
        near[owner, customers] = np.inf
        second, owns = near.min(axis=0), csr_array((np.ones(owner.size), (owner, customers)), shape=near.shape)
        adding = np.where(is_open, np.inf, opening + np.minimum(serving - first, 0).sum(axis=1))
        swapping = adding[:, None] + (owns @ (np.clip(serving, first, second) - first).T).T - opening[opened]
        closing = np.bincount(owner, second - first, opened.size) - opening[opened]
        changes = np.block([[swapping, adding[:, None]], [closing, np.zeros(1)]])
        added, closed = np.unravel_index(changes.argmin(), changes.shape)
        if changes[added, closed] >= -1e-10 * (first.sum() + opening @ is_open):
            return is_open
        is_open[added : added + 1], is_open[opened[closed : closed + 1]] = True, False


def _lower_bound(opening: Floats, serving: Floats, known: float) -> tuple[float, Flags]:
    """Price each customer, and let each site open where it profits. Also returns those sites, at the best prices."""
    prices, drift, pace = serving.min(axis=0), np.zeros(serving.shape[1]), 1.5
    best, favoured = -np.inf, np.zeros(opening.size, dtype=bool)
    for _ in range(_BOUND_STEPS):
        savings = np.minimum(serving - prices, 0)
        losses = opening + savings.sum(axis=1)
        if (value := float(prices.sum() + losses[losses < 0].sum())) > best:
            best, favoured = value, losses < 0
        else:
            pace *= 0.8
        drift = 1 - np.count_nonzero(savings[losses < 0], axis=0) + 0.6 * drift
        if best >= known * (1 - 1e-10) or not drift.any():
            break
        prices = prices + pace * (known - value) / max(drift @ drift, 1.0) * drift
    return best, favoured
