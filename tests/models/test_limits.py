"""Limits on memory and CPU: a fit either runs within them or is refused in words."""

import subprocess
import sys

import bayesideal_rs as bi
import pytest
from bayesideal_rs import machine
from models.quick import fit, matrix

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")

LIMITED = """
import resource, sys, time, warnings
import bayesideal_rs as bi, numpy as np, psutil

warnings.simplefilter("ignore", bi.ConvergenceWarning)
rng, votes = np.random.default_rng(0), bi.simulate(30, 60, seed=0).votes
y, X = [0, 1, 1, 0] * 9, rng.normal(size=(36, 3))
bi.ideal, bi.probit

def attempt(model, *arguments, **options):
    try:
        print("ran", model(*arguments, seed=1, **options).settings["draws"])
    except ValueError as error:
        print(error)

name, counted = sys.argv[1:]
limit = getattr(psutil.Process().memory_info(), counted) + 700_000_000
resource.setrlimit(getattr(resource, name), (limit, limit))
attempt(bi.ideal, votes, draws=500_000)
attempt(bi.probit, y, X, draws=15_000_000)
attempt(bi.ideal, votes, rng.normal(size=(30, 1000)), prior=bi.Blocs(64), draws=5)
attempt(bi.ideal, votes, draws=5, chains=64, threads=64)
attempt(bi.ideal, votes, draws=20)
attempt(bi.probit, y, X)
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 2,) * 2)
attempt(bi.ideal, votes, draws=1, warmup=10**8, threads=1)
"""


@pytest.mark.parametrize("limit", [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_under_ulimit(limit):
    done = subprocess.run([sys.executable, "-c", LIMITED, *limit], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *refusals, small, regression, endless = done.stdout.splitlines()
    assert ["(ulimit)" in line for line in refusals] == [True] * 4
    assert refusals[-1].endswith("fewer threads than 64")
    assert (small, regression) == ("ran 20", "ran 2500")
    assert "seconds of CPU time" in endless


VERSION_1 = {
    "own": "4:memory:/jobs/7\n1:cpu,cpuacct:/jobs/7\n0::/\n",
    "memory/jobs/memory.limit_in_bytes": "900000000",
    "memory/jobs/memory.usage_in_bytes": "850000000",
    "memory/jobs/memory.stat": "cache 1\ntotal_inactive_file 50000000\n",
    "cpu,cpuacct/jobs/cpu.cfs_quota_us": "-1",
    "cpu,cpuacct/jobs/cpu.cfs_period_us": "100000",
    "cpu,cpuacct/jobs/7/cpu.cfs_quota_us": "250000",
    "cpu,cpuacct/jobs/7/cpu.cfs_period_us": "100000",
}
VERSION_2 = {
    "own": "0::/jobs/7\n",
    "jobs/memory.max": "900000000",
    "jobs/memory.current": "850000000",
    "jobs/memory.stat": "anon 1\ninactive_file 50000000\n",
    "jobs/cpu.max": "max 100000",
    "jobs/7/memory.max": "max",
    "jobs/7/memory.current": "1000",
    "jobs/7/cpu.max": "250000 100000",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2], ids=["v1", "v2"])
def test_in_a_cgroup(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    assert machine.cores() == 3
    with pytest.raises(ValueError, match=r"0\.10 GB is available under the cgroup's limit"):
        fit(matrix(), draws=100_000)
    with pytest.warns(bi.ConvergenceWarning):
        assert fit(matrix()).settings["draws"] == 20
