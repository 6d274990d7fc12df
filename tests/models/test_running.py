"""Seeds, threads, processes, interruption and the progress bar."""

import _thread
import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Timer

import bayesideal_rs as bi
import numpy as np
import pytest
from models.quick import assert_same_draws, chamber, fit, matrix, short_runs

pytestmark = short_runs
Y = matrix()


@pytest.mark.parametrize(
    "model",
    [{"prior": bi.Blocs()}, {"dims": 2}, {"link": "logit"}, {"prior": bi.RandomWalk(0.2, "term")}],
)
def test_threads_do_not_change_the_draws(model):
    one, several = (fit(chamber(), chains=3, threads=n, **model) for n in (1, 5))
    assert_same_draws(one, several)


@pytest.mark.parametrize("prior", [bi.Blocs(), bi.Normal()])
def test_nor_when_they_share_one_chain(prior):
    votes = bi.simulate(300, 600, seed=0).votes
    one, *others = (fit(votes, prior=prior, chains=1, threads=n) for n in (1, 2, 3))
    for other in others:
        assert_same_draws(one, other)


def test_an_unseeded_fit_can_be_repeated():
    first = fit(Y, seed=None)
    assert_same_draws(first, fit(Y, seed=first.settings["seed"]))
    assert not np.array_equal(first.draws["x"], fit(Y, seed=first.settings["seed"] + 1).draws["x"])
    assert not np.array_equal(*first.draws["x"])


def test_several_python_threads():
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda seed: fit(Y, seed=seed, threads=2), range(4)))
    for seed, result in enumerate(fits):
        assert_same_draws(result, fit(Y, seed=seed))


FORK = """
import os, signal, sys, threading, time
import bayesideal_rs as bi

def start():
    return bi.ideal(bi.simulate(20, 40, seed=0).votes, draws=10, warmup=10, seed=1, threads=2)

fit, expected = start(), start().extend(5).draws["x"]
threading.Thread(target=fit.extend, args=(100_000,), daemon=True).start()
time.sleep(0.2)
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(not all((one.extend(5).draws["x"] == expected).all() for one in (fit, start())))
os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_during_an_extension_can_fit_and_extend():
    done = subprocess.run([sys.executable, "-c", FORK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_run_and_leaves_the_fit_whole(threads):
    result = fit(Y, thin=50, draws=2, threads=threads)
    before = result.draws["x"].copy()
    Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        result.extend(20_000)
    np.testing.assert_array_equal(result.draws["x"], before)
    assert_same_draws(result.extend(1), fit(Y, thin=50, draws=2).extend(1))


def test_extensions_from_two_threads_both_count():
    result = fit(Y)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(result.extend, [200, 200]))
    assert_same_draws(result, fit(Y).extend(200).extend(200))


def test_ctrl_c_stops_the_warm_up():
    Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        fit(Y, warmup=10**7)


@pytest.mark.parametrize(
    ("progress", "terminal", "shown"),
    [(None, False, False), (None, True, True), (True, False, True), (False, True, False)],
)
def test_the_progress_bar(monkeypatch, progress, terminal, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    assert_same_draws(fit(Y, progress=progress), fit(Y, progress=False))
    assert ("warm-up" in stream.getvalue()) == ("sampling" in stream.getvalue()) == shown
