"""The two games that reveal one entry a round."""

from itertools import combinations

import numpy as np
import pytest

import rueless
from rueless.problems import CutGame, MatrixGame


@pytest.mark.slow
def test_online_max_cut_finds_a_planted_cut_through_noise():
    random, pairs = np.random.default_rng(0), list(combinations(range(8), 2))
    decider = rueless.Decider((game := CutGame(pairs)).oracle())
    planted = 0
    for a, b in random.choice(pairs, 400).tolist():
        is_true = random.random() < 0.9
        decision, planted = decider.ask(), planted + is_true
        decider.tell(decision, game.payoffs(a, b, apart=((a - b) % 2 == 1) == is_true))
    summary = decider.summary()
    assert summary.expected >= 0.878 * planted
    assert summary.ratio_regret <= summary.bound
    assert decision.solution == [0, 2, 4, 6]


def test_rounds_of_pairs_replay_from_a_table(command, write):
    path = write("source,target,apart\n" + "a,b,1\nc,b,yes\na,c,0\n" * 4)
    printed = command("decide", "replay", path, "--problem", "max-cut")
    assert (printed["rounds"], printed["items"], printed["hindsight"]) == (12, 6, 12)


def errors(table, **options):
    game, found = MatrixGame(*table.shape, **options), []
    for row, column in np.random.default_rng(0).permutation(np.argwhere(np.isfinite(table))).tolist():
        found.append(abs(game.predict(row, column) - table[row, column]))
        game.tell(row, column, table[row, column])
    return np.array(found), game


def low_rank(rows, columns):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, 1)) @ random.normal(size=(1, columns))


def test_the_ball_learns_what_offsets_cannot():
    table = 50 + low_rank(30, 30)
    assert errors(table)[0][450:].mean() < 0.5 * errors(table, policy="offsets")[0][450:].mean()


def test_the_ball_does_no_harm_on_noise_in_any_unit():
    table = np.random.default_rng(1).normal(size=(30, 30))
    found = errors(table)[0]
    assert found.mean() < 1.01 * errors(table, policy="offsets")[0].mean()
    assert errors(1e9 * table)[0].mean() == pytest.approx(1e9 * found.mean(), rel=1e-3)


def test_the_papers_game_keeps_its_bound_against_a_matrix_without_error():
    table = np.sign(low_rank(6, 5))
    found, game = errors(table, policy="mirror", radius=np.linalg.norm(table, "nuc"))
    assert 0 < found.sum() <= game.bound


def test_a_table_with_gaps_replays(command, write):
    printed = command("decide", "replay", write("user,x,y\nann,4,\nbob,4,4\n"), "--problem", "matrix", "--radius", 9)
    assert (printed["rounds"], printed["missing"]) == (3, 1)
    assert printed["policies"]["auto"]["mean_absolute_error"] == pytest.approx(4 / 3)


@pytest.mark.parametrize(("cell", "message"), [((2, 0, 1.0), "row must be"), ((0, 0, np.nan), "finite number")])
def test_a_bad_cell_is_refused_and_changes_nothing(cell, message):
    (game := MatrixGame(2, 2)).tell(0, 1, 3.0)
    with pytest.raises(rueless.InputError, match=message):
        game.tell(*cell)
    assert game.predict(0, 0) == 3
