"""The `bayesideal` command: its options, and its one-line errors."""

import argparse
import gc
import io
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

# The library's messages name Python arguments; these are the same things on the command line.
_SPELLINGS = {
    r"codes=": "--yea 1,2 --nay 4 --missing 9, or --codes voteview",
    r"\.filter\(": "--where COLUMN=VALUE",
    r"members_in=": "--members-in",
    r"votes=": "--votes FIRST LAST",
    r"anchors=": "--anchor MEMBER=X1,X2",
    r"prior_precision": "--prior-sd",
    r"prior=": "--prior",
    r"fit\.extend": "a larger --draws, with --thin to save memory",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"bayesideal: error: {message} (see {self.prog} --help)\n")


def _values(text: str) -> list[str]:
    return [value.strip() for value in text.split(",")]


def _assignment(text: str) -> tuple[str, list[str]]:
    name, equals, values = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name.strip(), _values(values)


def _number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _add_file_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the file").add_argument
    add("--sheet", help="the worksheet or R object")
    add("--header", type=int, metavar="ROW", help="the header row, from 1; 0 for none")
    add("--sep", help="the separator of cells")
    add("--decimal", help="the decimal mark")
    add("--encoding", help="default utf-8")


def _add_run_options(parser: argparse.ArgumentParser, out: str) -> None:
    add = parser.add_argument_group("the run").add_argument
    add("--draws", type=int, metavar="N", help="draws kept per chain")
    add("--warmup", type=int, metavar="N", help="sweeps discarded per chain")
    add("--chains", type=int, metavar="N", help="default 4")
    add("--seed", type=int, metavar="N", help="the same seed gives the same results")
    add("--threads", type=int, metavar="N", help="default all cores")
    add("-o", "--out", metavar="FOLDER", help=f"where results go; default {out}")
    add("--save", action="store_true", help="also write the fit, for bayesideal_rs.load")
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")


def _add_fit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="votes; several are pooled")
    add = parser.add_argument_group("the model").add_argument
    add("--covariates", metavar="FORMULA", help='member columns, as in "party + state"')
    add("--right", metavar="WHO", help="a member, or COLUMN=VALUE, to put on the right")
    add("--link", choices=["probit", "logit"], help="default probit")
    add("--dims", type=int, metavar="N", help="dimensions; default 1")
    add("--anchor", type=_assignment, action="append", metavar="WHO=X1,X2", help="repeatable")
    add("--prior", choices=["blocs", "normal", "random-walk"], help="normal; blocs with covariates")
    add("--literal", action="store_true", help="the model as published, without corrections")
    add("--max-blocs", type=int, metavar="N", help="blocs: default 10")
    add("--concentration", type=float, metavar="K", help="blocs: default 1; inf for equal shares")
    each: dict[str, Any] = {"type": _number_or_name, "metavar": "NUMBER|COLUMN"}
    add("--step-sd", **each, help="random walk: the sd of a step")
    add("--period", metavar="COLUMN", help="random walk: an item column; default congress")
    add("--first-mean", **each, help="random walk: the first period's prior mean")
    add("--first-sd", **each, help="random walk: the first period's prior sd")
    add("--alpha-sd", type=float, metavar="SD", help="prior sd of item intercepts; default 5")
    add("--beta-sd", type=float, metavar="SD", help="prior sd of item slopes; default 5")
    add("--presidents", action="store_true", help="estimate presidents too")
    add("--thin", type=int, metavar="N", help="sweeps per draw kept")

    add = parser.add_argument_group("filters").add_argument
    add("--where", type=_assignment, action="append", metavar="COLUMN=A,B", help="repeatable")
    add("--lopsided", type=float, metavar="SHARE", help="drop items with a smaller minority")
    add("--min-votes", type=int, metavar="N", help="drop members with fewer votes")
    add("--start", metavar="DATE", help="the first date to keep")
    add("--end", metavar="DATE", help="the last date to keep")

    add = parser.add_argument_group("the votes").add_argument
    add("--members", metavar="FILE", help="a table that describes the members")
    add("--items", metavar="FILE", help="a table that describes the roll calls")
    add("--member-key", metavar="COLUMN", help="the column of --members to join by")
    add("--item-key", metavar="COLUMN", help="the column of --items to join by")
    add("--codes", choices=["voteview", "legiscan"], help="a known set of codes")
    add("--yea", type=_values, metavar="A,B", help="the codes for a yea")
    add("--nay", type=_values, metavar="A,B", help="the codes for a nay")
    add("--missing", type=_values, metavar="A,B", help="the codes for absence or abstention")
    add("--not-seated", type=_values, metavar="A,B", help="the codes for holding no seat")
    add("--member", type=_values, metavar="COLUMNS", help="what identifies a member")
    add("--item", type=_values, metavar="COLUMNS", help="what identifies a roll call")
    add("--vote", metavar="COLUMN", help="the votes of a long table")
    add("--members-in", choices=["rows", "columns"], help="in a wide table")
    add("--votes", nargs=2, metavar=("FIRST", "LAST"), help="a wide table's columns of votes")
    add("--labels", type=_values, metavar="COLUMNS", help="a wide table's other columns")


def _add_probit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table with a row for each observation")
    parser.add_argument("formula", metavar="FORMULA", help='as in "low ~ age + C(race)"')
    add = parser.add_argument_group("the model").add_argument
    add("--event", metavar="VALUE", help="the response whose probability is modelled")
    add("--prior-mean", type=float, metavar="MEAN", help="of every coefficient; default 0")
    add("--prior-sd", type=float, metavar="SD", help="of every coefficient; flat by default")
    add("--method", choices=["accelerated", "gibbs"], help="default accelerated")


def _parser() -> argparse.ArgumentParser:
    from importlib.metadata import PackageNotFoundError, version

    try:
        release = version("bayesideal_rs")
    except PackageNotFoundError:
        release = "(not installed)"
    parser = _Parser(prog="bayesideal", description="Bayesian ideal points and probit regression.")
    parser.add_argument("--version", action="version", version=f"bayesideal {release}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, about, add_own in (
        ("fit", "estimate ideal points from roll-call votes", _add_fit),
        ("probit", "fit a probit regression", _add_probit),
    ):
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        add_own(command)
        _add_file_options(command)
        _add_run_options(command, "FILE's name with -results")
    about = "fit the 109th US Senate, with party as a covariate"
    _add_run_options(commands.add_parser("demo", help=about, description=about), "demo-output")
    return parser


def _say(kind: str, message: object, options: argparse.Namespace) -> None:
    text = " ".join(str(message).split())
    flags = [flag for pattern, flag in _SPELLINGS.items() if re.search(pattern, text)]
    for name in dict.fromkeys(re.findall(r"\b([a-z_]+)=", text)):
        flag = f"--{name.replace('_', '-')}"
        if name in options and not any(flag in known for known in flags):
            flags.append(flag)
    hint = f" On the command line: {'; '.join(flags)}." if flags else ""
    print(f"bayesideal: {kind}: {text}{hint}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command. The status is 0, or 1 for a mistake in the input, or 2 for one of usage."""
    options = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: _say("warning", message, options)
            from bayesideal_rs.cli import commands

            getattr(commands, options.command)(options)
    except BrokenPipeError:
        # The files are written by now, and the reader, such as `head`, wants no more text.
        sys.stdout = io.StringIO()
    except (ValueError, OSError, MemoryError) as error:
        _say("error", str(error) or type(error).__name__, options)
        return 1
    except KeyboardInterrupt:
        _say("error", "interrupted", options)
        return 130
    return 0


def program() -> NoReturn:
    """`main` as a whole process, in which nearly every object made lives until the end."""
    gc.set_threshold(200_000)
    status = main()
    # Frozen objects are not searched for cycles on the way out.
    gc.freeze()
    sys.exit(status)
