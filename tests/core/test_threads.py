import signal
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import rueless
import rueless.models
from rueless.core.threads import cores, in_threads
from rueless.order.gaussian.ensemble import Ensemble
from rueless.order.gaussian.posterior import KernelGeometry


def test_results_keep_the_order_of_the_jobs():
    assert list(in_threads(abs, range(-50, 0), 3)) == list(range(50, 0, -1))


@pytest.mark.parametrize("cause", [KeyboardInterrupt, ValueError])
def test_ctrl_c_or_an_error_stops_the_jobs_under_way(cause):
    before, both, started, ended = threading.active_count(), threading.Barrier(2), [], []

    def job(number):
        started.append(number)
        both.wait(60)
        if number == 0 and cause is ValueError:
            raise ValueError
        if number == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        for _ in range(10**9):
            pass
        ended.append(number)

    with pytest.raises(cause):
        list(in_threads(job, range(6), 2))
    assert (sorted(started), ended, threading.active_count()) == ([0, 1], [], before)


@pytest.mark.parametrize("limit", [1, 2])
def test_a_large_replay_takes_no_more_threads_than_linear_algebra_may(limit):
    points, threads = np.random.default_rng(0).normal(size=(2_001, 1)), set()

    class Watched(rueless.models.Kernel):
        def start(self, features, policy):
            threads.add(threading.current_thread())
            return rueless.models.Linear().start(features, policy)

    with threadpool_limits(limit):
        rueless.replay_order(points, points[:, 0], model=Watched(), policies=["given", "centroid"])
    assert (threads == {threading.current_thread()}) == (limit == 1)


@pytest.mark.parametrize("stop", [{}, {"max_error": 0.2, "tolerance": 1.0}])
def test_a_small_pool_gets_one_thread_in_a_replay_an_orderer_and_a_live_run(tmp_path, monkeypatch, stop):
    points, seen = np.random.default_rng(0).normal(size=(12, 1)), set()
    for owner, name in ((Ensemble, "learn"), (Ensemble, "verdicts"), (KernelGeometry, "complete")):
        work = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, work=work: seen.add(cores()) or work(*given))
    with threadpool_limits(2):
        rueless.replay_order(points, points[:, 0], policies=["auto"], **stop)
        rueless.start_run(tmp_path / "run", points, **stop).close()
        orderer = rueless.Orderer(points, **stop)
        for _ in range(3):
            with rueless.open_run(tmp_path / "run") as run:
                for learner in (orderer, run):
                    learner.tell(pick := learner.ask(), points[pick.row, 0])
                    learner.predict()
        assert (seen, cores()) == ({1}, 2)
