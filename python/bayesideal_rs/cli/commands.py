"""What each command does with its options: read, fit, and write the results into a folder."""

import os
import re
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bayesideal_rs as bi
from bayesideal_rs.atomic import replacing
from bayesideal_rs.checks import number
from bayesideal_rs.cli.output import write_csv
from bayesideal_rs.plots.picture import Picture
from bayesideal_rs.priors import Blocs, Normal, Prior, RandomWalk
from bayesideal_rs.readers.tables import read_table
from bayesideal_rs.summaries.frames import beside

if TYPE_CHECKING:
    from bayesideal_rs.fits.ideal import IdealFit
    from bayesideal_rs.fits.probit import ProbitFit

_FILE = "sheet header sep decimal encoding"
_LAYOUT = "members items member_key item_key member item vote members_in labels codes"
_OUTPUTS = {
    "points": "ideal-points.csv",
    "items": "item-parameters.csv",
    "coefficients": "coefficients.csv",
    "plot": "ideal-points.png",
    "report": "report.html",
    "fit": "fit.bayesideal",
}


def fit(options: Namespace) -> None:
    first = Path(options.files[0])
    paths = _outputs(options, _named_after(first), [*options.files, options.members, options.items])
    model = _given(options, "covariates link dims alpha_sd beta_sd literal presidents thin")
    if options.right is not None:
        column, equals, value = options.right.partition("=")
        model["right"] = {column.strip(): value} if equals else options.right
    if options.anchor:
        model["anchors"] = {member: _coordinates(member, at) for member, at in options.anchor}
    prior = _prior(options)
    result = bi.ideal(_read_votes(options), prior=prior, **model, **_run(options))
    _write_ideal(result, f"Ideal points: {first.name}", paths, options)


def demo(options: Namespace) -> None:
    paths = _outputs(options, "demo-output", [])
    run: dict[str, Any] = {"seed": 109} | _run(options)
    result = bi.ideal(bi.datasets.senate109(), "party", right={"party": "R"}, **run)
    _write_ideal(result, "The 109th US Senate", paths, options)


def probit(options: Namespace) -> None:
    paths = _outputs(options, _named_after(Path(options.file)), [options.file])
    model = _given(options, "event prior_mean method")
    if options.prior_sd is not None:
        model["prior_precision"] = number("--prior-sd", options.prior_sd, 1e-50, 1e50) ** -2
    quoted = re.findall(r"`([^`]+)`|([\w.]+)", options.formula)
    used = [name or word for name, word in quoted]
    # A lone dot in a formula stands for every other column.
    data = read_table(options.file, used=None if "." in used else used, **_given(options, _FILE))
    result = bi.probit(options.formula, data, **model, **_run(options))
    paths["report"].parent.mkdir(parents=True, exist_ok=True)
    write_csv(result.table().reset_index(), paths["coefficients"])
    result.report(paths["report"], title=f"Probit regression: {options.formula}")
    _close(result, ["coefficients", "report"], paths, options)


def _given(options: Namespace, names: str) -> dict[str, Any]:
    """The options that were set, so that the library's defaults govern the rest."""
    return {name: value for name in names.split() if (value := vars(options)[name]) is not None}


def _run(options: Namespace) -> dict[str, Any]:
    progress = False if options.quiet else None
    return _given(options, "draws warmup chains seed threads") | {"progress": progress}


def _read_votes(options: Namespace) -> "bi.RollCall":
    reading = _given(options, f"{_FILE} {_LAYOUT}")
    if codes := _given(options, "yea nay missing not_seated"):
        if options.codes:
            raise ValueError("Pass --codes, or --yea and --nay, but not both.")
        reading["codes"] = codes
    if options.votes:
        reading["votes"] = slice(*options.votes)
    votes = bi.read_votes(options.files, **reading)
    conditions: dict[str, Any] = {}
    for column, values in options.where or []:
        if column in conditions:
            raise ValueError(f"--where names {column!r} twice; write --where {column}=A,B.")
        conditions[column] = values
    conditions |= _given(options, "lopsided min_votes start end")
    return votes.filter(**conditions) if conditions else votes


def _prior(options: Namespace) -> Prior | None:
    """The prior that --prior names, or else the one whose settings were given."""
    settings = {
        "blocs": _given(options, "max_blocs concentration"),
        "random-walk": _given(options, "step_sd period first_mean first_sd"),
    }
    name = options.prior or next((name for name, given in settings.items() if given), None)
    for other, given in settings.items():
        if given and other != name:
            flag = next(iter(given)).replace("_", "-")
            raise ValueError(f"--{flag} belongs to the {other} prior, and this fit's is {name}.")
    if name == "random-walk":
        if options.step_sd is None:
            raise ValueError("A random walk needs --step-sd, the sd of a step between periods.")
        return RandomWalk(**settings[name])
    return None if name is None else Normal() if name == "normal" else Blocs(**settings[name])


def _coordinates(member: str, values: list[str]) -> tuple[float, ...]:
    try:
        return tuple(map(float, values))
    except ValueError:
        raise ValueError(f"--anchor {member}= takes numbers, not {','.join(values)}.") from None


def _named_after(file: Path) -> str:
    return f"{file.resolve().stem}-results"


def _outputs(options: Namespace, default: str, inputs: Iterable[str | None]) -> dict[str, Path]:
    """Where each result will go, checked before any time is spent."""
    folder = Path(options.out or default).expanduser()
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"Cannot write results into {folder}; choose another folder with --out.")
    paths = {part: folder / name for part, name in _OUTPUTS.items()}
    for source in (Path(name).expanduser() for name in inputs if name):
        if source.exists() and any(p.exists() and p.samefile(source) for p in paths.values()):
            raise ValueError(
                f"A result could overwrite {source}; choose another folder with --out."
            )
    return paths


def _write_ideal(
    result: "IdealFit", title: str, paths: dict[str, Path], options: Namespace
) -> None:
    paths["report"].parent.mkdir(parents=True, exist_ok=True)
    members, written = result.members, ["points", "items", "plot", "report"]
    if result.posterior.covariates is not None:
        members = beside(members, result.blocs[["bloc", "certainty"]])
        write_csv(result.bloc_coefficients(), paths["coefficients"])
        written.insert(2, "coefficients")
    write_csv(members, paths["points"])
    write_csv(result.items, paths["items"])
    with replacing(paths["plot"]) as stream:
        stream.write(Picture(title, result.plot).png())
    result.report(paths["report"], title=title)
    _close(result, written, paths, options)


def _close(
    result: "IdealFit | ProbitFit", written: list[str], paths: dict[str, Path], options: Namespace
) -> None:
    if options.save:
        result.save(paths["fit"])
        written = [*written, "fit"]
    if not options.quiet:
        names = ", ".join(paths[part].name for part in written)
        print(f"{result.summary()}\n\nWrote into {paths['report'].parent}: {names}", flush=True)
