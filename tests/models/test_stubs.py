import subprocess
import sys
from pathlib import Path

import bayesideal_rs


def test_the_stubs_match_the_compiled_module(tmp_path):
    # The rest of the package is checked by mypy itself; following it here would only cost time.
    config = tmp_path / "mypy.ini"
    config.write_text(
        f"[mypy]\nmypy_path = {Path(bayesideal_rs.__file__).parents[1]}\nfollow_imports = skip\n"
        "no_site_packages = True\nignore_missing_imports = True\n"
    )
    command = ["-m", "mypy.stubtest", "bayesideal_rs._core", "--mypy-config-file", config]
    # PyO3 gives every module an __all__.
    (tmp_path / "allowed").write_text("bayesideal_rs._core.__all__")
    command += ["--allowlist", "allowed"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
