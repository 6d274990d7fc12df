"""Runs a script of peers/ on the same data, and judges its draws as ours are judged."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import ArrayLike

import bayesideal_rs as bi
import cases
from bayesideal_rs.design.covariates import build_covariates
from bayesideal_rs.votes.answers import ranks
from cases import Floats
from install import PYTHON, RSCRIPT
from plan import Length, Record
from tasks.meters import efficiency, singular_vectors, standardised
from tasks.ours import PREDICTED_ROWS, PROBIT_PRIOR_SD, STEP_VARIANCE

_SCRIPTS = Path(__file__).resolve().parent.parent / "peers"


def ideal(
    case: str, seed: int, length: Length, script: str, dims: int = 1, covariates: str | None = None
) -> Record:
    votes = cases.chamber(case)
    inputs = _starts(votes, dims, seed)
    if covariates:
        everyone = np.arange(len(votes.members))
        inputs["covariates"] = build_covariates(covariates, votes.members, everyone).standardised
    seconds, x = _run(script, length, seed, votes=votes.matrix(), **inputs)
    return efficiency(standardised(x, votes, dims), seconds, length)


def survey(case: str, seed: int, length: Length, script: str) -> Record:
    votes = cases.chamber(case)
    table = np.full(votes.shape, np.nan)
    table[votes.member_index, votes.item_index] = ranks(votes)
    seconds, x = _run(script, length, seed, votes=table, **_starts(votes, 1, seed))
    return efficiency(standardised(x, votes), seconds, length)


def dynamic(case: str, seed: int, length: Length) -> Record:
    votes = cases.chamber(case)
    term = votes.items["term"]
    inputs = {"x": singular_vectors(votes, 1), "period": 1 + term - term.min()}
    inputs |= {"votes": votes.matrix(), "step_variance": [STEP_VARIANCE]}
    seconds, x = _run("mcmcpack_dynamic.R", length, seed, **inputs)
    return efficiency(standardised(x, votes), seconds, length)


def pscl_default(case: str, seed: int, iterations: int) -> Record:
    votes = cases.chamber(case).matrix()
    seconds, _ = _run("pscl_default.R", Length(0, iterations), seed, votes=votes)
    return {"seconds": seconds, "iterations": iterations}


def probit(case: str, seed: int, length: Length, script: str) -> Record:
    y, X = cases.regression(case)
    seconds, beta = _run(script, length, seed, y=y, X=X, prior_sd=[PROBIT_PRIOR_SD])
    return efficiency(beta, seconds, length)


def ordered(case: str, seed: int, length: Length, script: str) -> Record:
    y, X = cases.ordered_regression(case)
    seconds, draws = _run(script, length, seed, y=y, X=X)
    return efficiency(draws, seconds, length)


def selection(case: str, seed: int, length: Length) -> Record:
    y, X = cases.sparse_regression(case)
    inputs = {"inclusion": [cases.MATTERING / (X.shape[1] - 1)], "rows": [PREDICTED_ROWS]}
    seconds, linear = _run("boom_selection.R", length, seed, y=y, X=X, **inputs)
    return efficiency(linear, seconds, length)


def _starts(votes: bi.RollCall, dims: int, seed: int) -> dict[str, Floats]:
    """A draw from the posterior, found off the peer's clock, so that its warm-up can be short."""
    fit = bi.ideal(votes, prior=bi.Normal(), dims=dims, chains=1, draws=4, seed=1000 + seed)
    x, alpha, beta = (fit.draws[name][0, -1] for name in ("x", "alpha", "beta"))
    # Reported draws are standardised. Under the priors, the likeliest factor s on x solves
    # s⁴ Σx² + s² dims (J − N) = Σβ² / σ_β².
    prior_term = (beta**2).sum() / fit.settings["beta_sd"] ** 2
    scale = np.sqrt(np.roots([(x**2).sum(), beta.size - x.size, -prior_term]).max())
    gaps = {"gaps": fit.draws["gaps"][0, -1]} if votes.is_ordered else {}
    return {"x": x * scale, "alpha": alpha, "beta": beta / scale} | gaps


def _run(script: str, length: Length, seed: int, **inputs: ArrayLike) -> tuple[float, Floats]:
    """The seconds that the script reports, and its one chain as (chain, draw, parameter)."""
    with TemporaryDirectory() as folder:
        for name, values in inputs.items():
            np.savetxt(Path(folder, f"{name}.csv"), values, "%.17g", ",")
        program = RSCRIPT if script.endswith(".R") else PYTHON
        command = [program, script, folder, *map(str, (*length, seed))]
        subprocess.run(command, cwd=_SCRIPTS, stdout=subprocess.DEVNULL, check=True)
        output = np.fromfile(Path(folder, "output.bin"))
    return output[0], output[1:].reshape(1, length.draws, (len(output) - 1) // length.draws)
