"""Installs the peers beside the benchmarks, and reports their versions."""

import shutil
import subprocess
import sys
from pathlib import Path

_HOME = Path(__file__).resolve().parent / ".peers"
RSCRIPT = _HOME / "r" / "bin" / "Rscript"
PYTHON = _HOME / "python" / "bin" / "python"

_R_PACKAGES = ("pscl", "MCMCpack", "MASS", "BoomSpikeSlab")
_PYTHON_PACKAGES = ("numpyro", "jax", "pymc", "nutpie")


def ensure_peers() -> str:
    """Install what is missing, and return the peers' versions."""
    if not _r_versions():
        if not shutil.which("micromamba"):
            sys.exit("Installing the R peers needs micromamba on the PATH.")
        packages = ["r-base", *(f"r-{name.lower()}" for name in _R_PACKAGES)]
        _install("micromamba", "create", "-y", "-p", _HOME / "r", "-c", "conda-forge", *packages)
    if not _python_versions():
        _install(sys.executable, "-m", "venv", _HOME / "python")
        _install(PYTHON, "-m", "pip", "install", *_PYTHON_PACKAGES)
    return f"{_r_versions()}, {_python_versions()}"


def _install(*command: str | Path) -> None:
    if subprocess.run(command, stdout=sys.stderr).returncode:
        sys.exit(f"Installing the peers failed at: {' '.join(map(str, command))}")


def _r_versions() -> str:
    versions = (f'paste("{name}", packageVersion("{name}"))' for name in _R_PACKAGES)
    code = f'cat(paste("R", getRversion()), {", ".join(versions)}, sep = ", ")'
    return _output(RSCRIPT, "-e", code)


def _python_versions() -> str:
    code = (
        "from importlib.metadata import version;"
        f"print(', '.join(name + ' ' + version(name) for name in {_PYTHON_PACKAGES}))"
    )
    return _output(PYTHON, "-c", code)


def _output(program: Path, *arguments: str) -> str:
    """What the program prints, or nothing if it is missing or fails."""
    if not program.exists():
        return ""
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    return "" if done.returncode else done.stdout.strip()
