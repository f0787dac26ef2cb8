"""Small random models, and their optimum by brute force in fractions. Nothing here uses the solver's code."""

from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

import highspy
import numpy as np

INF = float("inf")
# In HiGHS's order.
CONTINUOUS, INTEGER, SEMI_CONTINUOUS, SEMI_INTEGER = range(4)
# Stands for infinity: far past any vertex of these models.
FAR = Fraction(10) ** 200


class Model(NamedTuple):
    costs: list
    kinds: list
    bounds: list
    rows: list
    limits: list


def short(number):
    return float(f"{number:.3g}")


def around_a_point(random, size, variable_size, cost_size):
    """Each argument draws sizes. Most rows hold at one point, so most models have a solution."""
    width, height = random.integers(2, 5), random.integers(1, 4)
    kinds = random.choice(4, width, p=[0.4, 0.3, 0.2, 0.1]) * (random.random() < 0.75)
    bounds, point = [], []
    for column, kind in enumerate(kinds):
        if kind in (INTEGER, SEMI_INTEGER):
            low = float(random.choice([0, 0, 0, -1, 2]) + 2 * (kind == SEMI_INTEGER))
            high = low + float(random.integers(1, 4))
            point.append(random.integers(low, high + 1))
        else:
            low, high = sorted([variable_size(column), variable_size(column)])
            point.append(random.choice([low, high, (low * high) ** 0.5]))
            if kind == CONTINUOUS:
                low = float(random.choice([0, 0, 0, low, -low, -INF]))
            high = INF if random.random() < 0.2 else high
        bounds.append((low, high))
    rows, limits = [], []
    for row in range(height):
        signs = random.choice([-1, 0, 1, 1], width)
        rows.append([short(sign * size(row, column, kinds[column] % 2)) for column, sign in enumerate(signs)])
        activity, room = np.dot(rows[-1], point), random.uniform(-0.1, 0.6) * np.abs(rows[-1] * np.array(point)).max()
        low, high = short(activity - room), short(activity + room)
        limits.append([(low, INF), (-INF, high), (low, INF), (-INF, high), (low, low)][random.integers(5)])
    costs = [short(random.choice([-1, 0, 1, 1, 1]) * cost_size(column)) for column in range(width)]
    return Model(costs, kinds.tolist(), bounds, rows, limits)


def spread(random, digits, cost_digits=None):
    """Every number has a size of its own."""

    def size(*_, digits=digits):
        return short(10 ** random.uniform(-digits, digits))

    return around_a_point(random, size, size, lambda _: size(digits=cost_digits or digits))


def odd_units(random):
    """An ordinary model whose rows and variables are in very different units."""
    rows, columns = 10.0 ** random.integers(-5, 5, (2, 4))
    return around_a_point(
        random,
        lambda row, column, is_whole: random.integers(1, 10) * rows[row] / (1 if is_whole else columns[column]),
        lambda column: short(random.integers(1, 10) * columns[column]),
        lambda column: random.integers(1, 10) / columns[column],
    )


def round_numbers(random):
    """Powers of ten and unrelated limits, which make ties and rows that only a tiny term breaks."""

    def size(*_):
        return float(f"{random.choice([1, 1, 2, 5])}e{random.choice([-9, -6, -3, 0, 0, 0, 3, 6, 8])}")

    model = around_a_point(random, size, size, size)
    return model._replace(limits=[(size(), INF) if random.random() < 0.3 else (-INF, size()) for _ in model.rows])


def fixed_charges(random, digits=(4, 10)):
    """Two plants meet a demand, and each makes nothing unless it is opened: x <= M y."""
    big_m, demand = 10.0 ** random.integers(*digits), short(10 ** random.uniform(-1, 3))
    costs = [short(each) for each in 10 ** random.uniform([-1, -1, 0, 0], [2, 2, 5, 5])]
    rows = [[1, 0, -big_m, 0], [0, 1, 0, -big_m], [1, short(random.uniform(0.5, 2)), 0, 0]]
    bounds = [(0, short(demand * random.uniform(0.5, 1.5))), (0, INF), (0, 1), (0, 1)]
    return Model(costs, [0, 0, 1, 1], bounds, rows, [(-INF, 0), (-INF, 0), (demand, INF)])


def as_highs(model):
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("small_matrix_value", 1e-12)
    for column, (cost, kind, (low, high)) in enumerate(zip(model.costs, model.kinds, model.bounds, strict=True)):
        highs.addCol(cost, low, high, 0, [], [])
        highs.changeColIntegrality(column, highspy.HighsVarType(kind))
    for row, (low, high) in zip(model.rows, model.limits, strict=True):
        used = np.flatnonzero(row)
        assert highs.addRow(low, high, used.size, used, np.array(row, dtype=float)[used]) == highspy.HighsStatus.kOk
    return highs


def exact(number):
    return Fraction(str(number)) if abs(number) < INF else FAR * int(np.sign(number))


def dot(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))


def intersection(planes):
    """The one point on all the planes, or None. A plane is its coefficients, and then its constant."""
    for column in range(len(planes)):
        pivot = next((plane for plane in planes[column:] if plane[column]), None)
        if pivot is None:
            return None
        others = [plane for plane in planes if plane is not pivot]
        pivot = [each / pivot[column] for each in pivot]
        planes = [[a - plane[column] * b for a, b in zip(plane, pivot, strict=True)] for plane in others]
        planes.insert(column, pivot)
    return [plane[-1] for plane in planes]


def vertices(box, rows, limits):
    """Some variables are at a bound, and as many rows as there are other variables are at a limit."""
    faces = [[*row, limit] for row, pair in zip(rows, limits, strict=True) for limit in set(pair) if abs(limit) < FAR]
    for corner in product(*([low] if low == high else [low, high, None] for low, high in box)):
        free, known = [column for column, each in enumerate(corner) if each is None], [each or 0 for each in corner]
        planes = [[*(face[column] for column in free), face[-1] - dot(face[:-1], known)] for face in faces]
        for chosen in combinations(planes, len(free)):
            if (found := intersection(list(chosen))) is not None:
                point = [found[free.index(column)] if column in free else each for column, each in enumerate(known)]
                if all(low <= each <= high for each, (low, high) in zip(point, box, strict=True)) and all(
                    (low == -FAR or low <= dot(row, point)) and (high == FAR or dot(row, point) <= high)
                    for row, (low, high) in zip(rows, limits, strict=True)
                ):
                    yield point


def brute_force(model):
    """The least cost, "infeasible" or "unbounded"."""
    costs, rows, limits = [*map(exact, model.costs)], *([[*map(exact, each)] for each in part] for part in model[3:])
    pieces = []
    for kind, (low, high) in zip(model.kinds, model.bounds, strict=True):
        own = [(each, each) for each in range(int(low), int(high) + 1)] if kind % 2 else [(exact(low), exact(high))]
        pieces.append(own + [(0, 0)] * (kind >= SEMI_CONTINUOUS))
    least = min((dot(costs, point) for box in product(*pieces) for point in vertices(box, rows, limits)), default=None)
    return "infeasible" if least is None else "unbounded" if least < -(10**100) else least


def is_feasible(model, values):
    for kind, (low, high), value in zip(model.kinds, model.bounds, values, strict=True):
        is_within = low - 1e-9 * abs(low) <= value <= high + 1e-9 * abs(high)
        if (kind % 2 and value % 1) or not (is_within or (kind >= SEMI_CONTINUOUS and value == 0)):
            return False
    terms = np.array(model.rows) * values
    (low, high), room = np.array(model.limits).T, 2e-9 * np.abs(terms).sum(axis=1)
    return bool(((low - room <= terms.sum(axis=1)) & (terms.sum(axis=1) <= high + room)).all())
