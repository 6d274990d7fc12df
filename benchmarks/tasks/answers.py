"""Fits set against answers that others have computed."""

import numpy as np
import pandas as pd

import bayesideal_rs as bi
import cases
from plan import Length, Record
from tasks.meters import efficiency, megabytes
from tasks.ours import timed_ideal


def senate109(case: str, seed: int, length: Length) -> Record:
    """The answer has the president too, and standardises each draw over all 102 rows."""
    answer = pd.read_csv(*cases.files(case))
    votes = bi.datasets.senate109()
    seconds, fit = timed_ideal(votes, "normal", presidents=True, seed=seed, **length.options())
    x = fit.draws["x"]
    x = (x - x.mean(axis=2, keepdims=True)) / x.std(axis=2, keepdims=True)
    record = efficiency(x, seconds, length)
    z = (record["mean"] - answer["mean"]) / np.hypot(record["error"], answer["mcse_mean"])
    gap = (record["sd"] / answer["sd"] - 1).abs()
    return {
        "run": record["run"],
        "largest_z": z.abs().max(),
        "largest_sd_gap": gap.max(),
        "median_sd_gap": gap.median(),
    }


def nodal(case: str, seed: int) -> Record:
    data, answers = map(pd.read_csv, cases.files(case))
    data["lacid"] = np.log(data["acid"])
    fits = [bi.probit(f"ssln ~ {terms}", data, 0.75, 1 / 25, seed=seed) for terms in answers.terms]
    errors = np.array([fit.log_marginal for fit in fits]) - answers["quadrature_logml"]
    return {
        "largest_error": errors.abs().max(),
        "largest_se": max(fit.log_marginal_se for fit in fits),
    }


def court(case: str, seed: int) -> Record:
    answer = pd.read_csv(cases.files(case)[0])
    seconds, fit = timed_ideal(cases.chamber("Court"), "justices", seed=seed)
    rows = fit.members
    # The answer spells O'Connor as R does, and counts terms from 1.
    names = rows["name"].str.replace("'", ".")
    label = "theta." + names + ".t" + (rows["period"] + 1).astype(str)
    both = answer.merge(pd.DataFrame({"label": label, "mean": rows["mean"]}))
    return {
        "seconds": seconds,
        "converged": fit.converged,
        "scores": len(both),
        "correlation": both["mean"].corr(both["mq_mcmc"]),
    }


def pooled(case: str, seed: int, length: Length) -> Record:
    """The peak memory is that of the whole process, reading included."""
    seconds, fit = timed_ideal(cases.chamber(case), "congresses", seed=seed, **length.options())
    return {
        "run": length.label(fit.settings["chains"]),
        "seconds": seconds,
        "megabytes": megabytes("VmHWM"),
        "rhat": fit.diagnostics["rhat"].max(),
    }
