"""How a summary introduces a probit regression."""

from bayesideal_rs.sampling.posterior import Posterior, regression


def model(posterior: Posterior) -> list[str]:
    design, prior = regression(posterior)
    response, run = design.response, posterior.settings
    formula = "" if design.encoder is None else f": {design.encoder.text}"
    dropped = f"; {design.n_dropped:,} dropped for missing values" if design.n_dropped else ""
    lines = [
        f"Probit regression{formula}",
        f"Event: {response.name} = {response.event}, in {response.y.sum():,} of "
        f"{len(response.y):,} rows{dropped}.",
        *design.notes,
        f"Prior: {prior.describe()}.",
        f"Draws: {run['chains']} × {run['draws']:,} ({run['method']}), seed {run['seed']}.",
    ]
    if (marginal := posterior.marginal) is not None:
        far = abs(marginal.chib - marginal.bridge) > 1 + 4 * marginal.standard_error
        caveat = ", which is too noisy to use here" if far else ""
        lines.append(
            f"Log marginal likelihood: {marginal.bridge:.3f} (standard error "
            f"{marginal.standard_error:.2g}); Chib's estimate: {marginal.chib:.2f}{caveat}."
        )
    return lines
