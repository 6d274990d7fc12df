from collections.abc import Iterator

from plan import Budget, Measurement
from tables import Results, Runs, figure, table, times
from tasks import answers, ours

TITLE = "Outside answers"
ABOUT = """\
The answers are a run of 400,000 iterations of `pscl::ideal`, log marginal likelihoods by
quadrature, and Martin and Quinn's scores. The pooled Senates have a step sd of 0.1; their short run
measures cost, and is not meant to converge. One core."""

_POOLED, _HOUSE = "Senates 80–110", "House 112"


def plan(budget: Budget) -> Iterator[Measurement]:
    repeated = budget.repeated
    length = budget.length(300, 5000)
    yield from repeated("pscl's Senate 109", "pscl", answers.senate109, length=length)
    yield from repeated("Nodal involvement", "quadrature", answers.nodal)
    yield from repeated("Martin and Quinn's scores", "scores", answers.court, slow=True)
    yield from repeated(_POOLED, "fit", answers.pooled, slow=True, length=budget.length(300, 500))
    for case, model in ((_POOLED, "congresses"), (_HOUSE, "normal")):
        yield from repeated(case, "sweep", ours.sweep_cost, model=model, thin=budget.count(20, 1))


def report(results: Results) -> str:
    rows = [
        [case, len(runs), *finding]
        for case, sides in results.items()
        for side, runs in sides.items()
        for finding in _findings(side, runs)
    ]
    if all("sweep" in results.get(case, {}) for case in (_POOLED, _HOUSE)):
        pooled, house = (results[case]["sweep"] for case in (_POOLED, _HOUSE))
        ratio = times(pooled["vote_nanoseconds"] / house["vote_nanoseconds"])
        rows.append([_POOLED, len(pooled), f"cost of a vote, against {_HOUSE}", ratio])
    return table(["Case", "Seeds", "Measure", "Result"], rows)


def _findings(side: str, runs: Runs) -> Iterator[tuple[str, str]]:
    if "run" in runs.first:
        yield "chains × (warm-up + iterations)", runs.first["run"]
    if "seconds" in runs.first:
        yield "seconds", figure(runs["seconds"])
    match side:
        case "pscl":
            yield "largest gap of a mean, in combined Monte Carlo errors", figure(runs["largest_z"])
            yield "largest gap of an sd", f"{runs['largest_sd_gap']:.1%}"
            yield "median gap of an sd", f"{runs['median_sd_gap']:.1%}"
        case "quadrature":
            yield "largest error of the nine log marginals", f"{runs['largest_error']:.4f}"
            yield "largest standard error reported", f"{runs['largest_se']:.4f}"
        case "scores":
            yield "seeds converged", str(sum(record["converged"] for record in runs.records))
            yield f"correlation of {runs.first['scores']} scores", f"{runs['correlation']:.4f}"
        case "fit":
            yield "peak memory of the process, reading included", figure(runs["megabytes"], " MB")
            yield "largest R-hat", figure(runs["rhat"])
        case "sweep":
            cost = figure(runs["vote_nanoseconds"], " ns")
            yield f"a sweep, for each of {runs.first['votes']:,} votes", cost
