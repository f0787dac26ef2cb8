import numpy as np
import pytest

import rueless

SQUARE = np.array([[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]])


def with_points(rule, points):
    rows = "".join(f"{number} {' '.join(map(str, point))}\n" for number, point in enumerate(points, start=1))
    return f"NAME: t\nTYPE: TSP\nDIMENSION: {len(points)}\nEDGE_WEIGHT_TYPE: {rule}\nNODE_COORD_SECTION\n{rows}EOF\n"


def with_matrix(layout, numbers, size=4, kind="TSP"):
    header = f"NAME: t\nTYPE: {kind}\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    return f"{header}EDGE_WEIGHT_SECTION\n{numbers}\nEOF\n"


@pytest.fixture
def read(write):
    def read(text):
        problem = rueless.read_instance(write(text, "t.tsp"), problem="tour")
        return dict(zip(problem.items, problem.weights.tolist(), strict=True))

    return read


PLANE = with_points("EUC_2D", [(0, 0), (1, 1), (2.5, 0)])


@pytest.mark.parametrize(
    ("rule", "points", "distances"),
    [
        ("GEO", [(16.47, 96.10), (16.47, 94.44), (20.09, 92.54)], [153, 510, 422]),
        ("GEO", [(-0.30, 0), (0.30, 0)], [112]),
        ("EUC_2D", [(0, 0), (1, 1), (2.5, 0)], [1, 3, 2]),
        ("EUC_3D", [(0, 0, 0), (2, 3, 6)], [7]),
        ("CEIL_2D", [(0, 0), (1, 1), (3, 4)], [2, 5, 4]),
        ("MAN_2D", [(0, 0), (1.3, -1.3)], [3]),
        ("MAN_3D", [(0, 0, 0), (1, 2, 3)], [6]),
        ("MAX_2D", [(0, 0), (1.5, -1)], [2]),
        ("MAX_3D", [(0, 0, 0), (1, 2, 3)], [3]),
        ("ATT", [(0, 0), (10, 0), (30, 10)], [4, 10, 8]),
        ("XRAY1", [(1, 0, 0), (358, 2, 1)], [300]),
        ("XRAY2", [(1, 0, 0), (358, 2, 1)], [240]),
    ],
)
def test_distances(read, rule, points, distances):
    assert list(read(with_points(rule, points)).values()) == distances


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", " ".join(map(str, SQUARE.ravel()))),
        ("UPPER_ROW", "1 2 3\n4 5\n6"),
        ("LOWER_ROW", "1\n2 4\n3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0\n4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
    ],
)
def test_layouts(read, layout, numbers):
    assert read(with_matrix(layout, numbers)) == {"1--2": 1, "1--3": 2, "1--4": 3, "2--3": 4, "2--4": 5, "3--4": 6}


def test_a_matrixs_nodes_count_from_1(read):
    assert read(with_matrix("LOWER_DIAG_ROW", "0 5 0 7 9 0", 3)) == {"1--2": 5, "1--3": 7, "2--3": 9}


def test_an_asymmetric_matrix_keeps_its_zeros_and_drops_its_diagonal(read):
    assert read(with_matrix("FULL_MATRIX", "9999 0\n7 9999", 2, "ATSP")) == {"1->2": 0, "2->1": 7}


@pytest.mark.parametrize(
    "change",
    [
        str.lower,
        lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n"),
        lambda text: text.replace(": ", " : ").replace(" ", "\t"),
        lambda text: text.replace(": ", ":").removesuffix("\nEOF\n"),
        lambda text: text.replace("TYPE: TSP", "COMMENT: see: EOF\nTYPE: TSP (with a remark)"),
        lambda text: text.replace("1 0 0\n2 1 1", "2 1e0 1.0E+00\n1 0 0"),
        lambda text: text.replace("EOF", "DISPLAY_DATA_SECTION\n1 5 5\n2 6 6\n3 9 9\nEOF"),
    ],
)
def test_spelling_makes_no_difference(read, change):
    assert read(change(PLANE)) == read(PLANE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLANE.replace("DIMENSION: 3", "DIMENSION: 4"), "declares 4 nodes, but the file has 3"),
        (PLANE.replace("DIMENSION: 3", "DIMENSION: 2"), "declares 2 nodes, but the file has 3"),
        (PLANE.replace("DIMENSION: 3", "DIMENSION: 99999999999"), "past the limit"),
        (PLANE.removesuffix(" 0\nEOF\n"), "line 8: .*cut short"),
        (PLANE.replace("2.5", "2,5"), "line 8: '2,5'"),
        (PLANE.replace("3 2.5", "2 2.5"), "node 2 is listed twice"),
        (PLANE.replace("EUC_2D", "SPECIAL"), "'SPECIAL' is not read"),
        (with_matrix("UPPER_ROW", "1 2 3 4"), "4 of the 6"),
        (with_matrix("UPPER_ROW", "0 1 2 3 0 4 5 0 6 0"), "Check DIMENSION and EDGE_WEIGHT_FORMAT"),
        (with_matrix("FULL_MATRIX", "0 1 2 0", 2), "TYPE: ATSP"),
    ],
    ids=lambda text: text[-30:],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(rueless.InputError, match=message):
        read(text)


def test_a_given_tour_is_measured(command, write):
    instance, tour = write(with_matrix("UPPER_ROW", "1 9 1 1 9 1"), "t.tsp"), "TYPE: TOUR\nTOUR_SECTION\n1 3\n2 4\n-1\n"
    found = command("decide", "solve", instance, "--problem", "tour", "--tour", write(tour, "t.tour"))
    assert (found["objective"], found["tour_length"]) == (4, 20)
