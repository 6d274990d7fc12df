"""Time, memory and effective draws, measured in one way for every side."""

import ctypes
import re
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import TypeVar

import numpy as np

import bayesideal_rs as bi
from bayesideal_rs.sampling.diagnostics import diagnose
from bayesideal_rs.sampling.identify import standard_frames, well_measured
from cases import Floats
from plan import Length, Record

T = TypeVar("T")


def timed(call: Callable[[], T]) -> tuple[float, T]:
    began = perf_counter()
    result = call()
    return perf_counter() - began, result


def megabytes(field: str) -> float:
    """This process's resident memory: "VmRSS" now, or "VmHWM" at its peak."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


def reset_peak_memory() -> None:
    """Freed memory goes back to the system first, or a fit could reuse it unseen."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")


def efficiency(draws: Floats, seconds: float, length: Length) -> Record:
    """The lesser of bulk and tail ESS, its rate and the moments, from (chain, draw, ...) draws."""
    found, sd = diagnose(draws), draws.std(axis=(0, 1))
    ess = np.minimum(found.ess, found.ess_tail)
    return {
        "run": length.label(len(draws)),
        "seconds": seconds,
        "iteration_seconds": seconds / (len(draws) * (length.warmup + length.iterations)),
        "worst_ess": ess.min(),
        "worst_rate": ess.min() / seconds,
        "median_rate": np.median(ess) / seconds,
        "mean": draws.mean(axis=(0, 1)),
        "sd": sd,
        "error": sd / np.sqrt(found.ess),
    }


def standardised(x: Floats, votes: bi.RollCall, dims: int = 1) -> Floats:
    """Draws of x as (chain, draw, row, dim), each whitened and turned to face the same way.

    That way is given by the votes' singular vectors, so that it is the same for every side. In a
    dynamic model every member must have a row for every period.
    """
    x = x.reshape(*x.shape[:2], -1, dims)
    periods = x.shape[2] // len(votes.members)
    used = well_measured(votes.votes_cast(), dims).repeat(periods)
    guides = singular_vectors(votes, dims).repeat(periods, axis=0)

    def face_guides(mean: Floats, _: object) -> Floats:
        left, _, right = np.linalg.svd(mean[used].T @ guides[used])
        return left @ right

    return standard_frames(x, used, face_guides).points(x)


def singular_vectors(votes: bi.RollCall, dims: int) -> Floats:
    """The members' leading singular vectors, with sd 1 and skewed to the right."""
    matrix = votes.matrix()
    centred = np.nan_to_num(matrix - np.nanmean(matrix, axis=0))
    vectors = np.linalg.eigh(centred @ centred.T).eigenvectors[:, : -dims - 1 : -1]
    return vectors * np.sign((vectors**3).sum(axis=0)) / vectors.std(axis=0)
