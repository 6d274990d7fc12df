"""A faulty sampler may run away and never return. That must be a failure, not a hang."""

import signal

import pytest

CPU_SECONDS = 300


@pytest.fixture(autouse=True)
def _limit_cpu_time():
    if not hasattr(signal, "setitimer"):
        yield
        return
    previous = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("the sampler did not finish"))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, previous)
