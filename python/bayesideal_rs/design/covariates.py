"""From a formula, a list of columns, a frame or an array to the standardised covariates."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats
from bayesideal_rs.design.columns import is_missing, tidy
from bayesideal_rs.design.formula import Formula
from bayesideal_rs.design.matrix import MAX_COLUMNS
from bayesideal_rs.design.reals import is_constant, is_unusable, real_array
from bayesideal_rs.readers.guesses.names import MEMBER_ID, fold
from bayesideal_rs.text import keys, listing, plain
from bayesideal_rs.votes.align import rows_by_label
from bayesideal_rs.votes.labels import as_pandas, has_labels, is_shuffled

MAX_COVARIATES = 1000


@dataclass(frozen=True)
class Covariates:
    """The members' covariates as the prior saw them.

    Attributes:
        standardised: member × covariate, each column with mean 0 and sd 1; no intercept.
        centre, scale: each column's mean and sd in the user's units.
        names: each column's name.
        terms: the columns of each formula term.
        references: the reference level of each categorical term.
    """

    standardised: Floats
    centre: Floats
    scale: Floats
    names: list[str]
    terms: dict[str, list[int]]
    references: dict[str, str]

    @property
    def levels(self) -> NDArray[np.int32]:
        """Member × factor: each member's level, with those of all factors numbered together."""
        levels = np.zeros((len(self.standardised), 0), np.int32)
        for _, _, level in self._factors():
            levels = np.column_stack([levels, levels.max(initial=-1) + 1 + level.astype(np.int32)])
        return levels

    @property
    def level_names(self) -> list[str]:
        """A name for each of those."""
        names = []
        for term, values, _ in self._factors():
            columns = self.terms[term]
            for row in values * self.scale[columns] + self.centre[columns]:
                own = [self.names[columns[k]] for k in np.flatnonzero(np.abs(row) > 1e-9)]
                if len(values) == 2 and term not in self.references:
                    names.append(f"{self.names[columns[0]]} = {round(row[0], 9) + 0:g}")
                elif len(own) == 1:
                    names += own
                else:
                    names.append(f"{term}[{self.references.get(term, 'the rest')}]")
        return names

    def _factors(self) -> Iterator[tuple[str, Floats, NDArray[np.intp]]]:
        """Each term that takes one value more than it has columns, however these code it.

        With it come those values, and which of them each member has.
        """
        for term, columns in self.terms.items():
            values, level = np.unique(self.standardised[:, columns], axis=0, return_inverse=True)
            if len(values) == len(columns) + 1:
                yield term, values, level.ravel()


def build_covariates(given: Any, members: pd.DataFrame, kept: NDArray[np.intp]) -> Covariates:
    """The covariates of the `kept` rows of `members`, which describes the input's rows."""
    labels = members["name"].iloc[kept].tolist()
    if given is None:
        return _standardise(pd.DataFrame(index=range(len(kept))), {}, {}, labels)
    if isinstance(given, str) and given not in members:
        return _from_formula(given, members.iloc[kept], labels)
    if isinstance(given, str):
        given = [given]
    if isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
        if unknown := [name for name in given if name not in members]:
            raise ValueError(
                f"The members have no column {listing(unknown)}; they have {listing(members)}."
            )
        return _from_columns(members[list(given)].iloc[kept], labels)
    return _from_columns(_as_frame(given, members).iloc[kept], labels)


def _as_frame(given: Any, members: pd.DataFrame) -> pd.DataFrame:
    """A frame in the order of `members`: by label if it has the members' labels, else by row."""
    if isinstance(given, dict) and not any(map(pd.api.types.is_list_like, given.values())):
        given = pd.Series(given, name="z0")
    if isinstance(given, pd.Series | dict):
        frame = _by_label(pd.DataFrame(given), members)
    elif (
        table := as_pandas(given.to_frame() if hasattr(given, "to_frame") else given)
    ) is not None:
        frame = _by_label(table, members)
    else:
        kinds = "a formula, a list of columns, a frame or an array of numbers"
        values = real_array(given, "covariates", kinds)
        if values.ndim not in (1, 2):
            raise ValueError(f"covariates must be members × covariates, not {values.shape}.")
        frame = pd.DataFrame(values).rename(columns="z{}".format)
    if len(frame) != len(members):
        raise ValueError(
            f"covariates has {len(frame):,} rows, and there are {len(members):,} members."
        )
    return frame


def _by_label(frame: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """`frame` in the order of `members`: by a column of ids or names, or else by its index."""
    ids, names = pd.Index(members["id"]), keys(members["name"])
    unlabelled = not has_labels(ids.rename(None)) and names.equals(keys(members["id"]))
    for column, values in frame.items():
        holds_names = (
            values.dtype.kind == "O" and names.is_unique and names.isin(keys(values)).all()
        )
        if not unlabelled and (holds_names or fold(column) in MEMBER_ID):
            own = members.assign(id=members[column]) if column in members else members
            rows = rows_by_label(pd.Index(values), own, f"the covariates' column {column!r}")
            others = [c for c in frame if fold(c) not in (*MEMBER_ID, "name") and c != column]
            return frame.iloc[rows][others]
    if frame.index.tolist() == ids.tolist():
        return frame
    numbered = not has_labels(frame.index)
    if is_shuffled(frame.index) or (numbered and is_shuffled(ids.rename(None))):
        raise ValueError(
            "The covariates and the members have the same row numbers in different orders, so it "
            "is not clear which row is whose. Index the covariates by id or name, or pass an array."
        )
    if numbered or (unlabelled and frame.index.name != "id"):
        return frame
    return frame.iloc[rows_by_label(frame.index, members, "the covariates")]


def _from_columns(frame: pd.DataFrame, labels: list[str]) -> Covariates:
    frame = frame.rename(columns=str)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()]
        raise ValueError(f"The covariate {listing(repeated)} is given twice.")
    columns: dict[str, Any] = {}
    terms, references = {}, {}
    for name in frame.columns:
        values, first = _checked(tidy(_complete(frame[name], labels), False)), len(columns)
        if isinstance(values.dtype, pd.CategoricalDtype):
            reference, *others = values.cat.categories
            columns |= {f"{name}[{level}]": values == level for level in others}
            references[name] = str(reference)
        else:
            columns[name] = values
        terms[name] = list(range(first, len(columns)))
    return _standardise(pd.DataFrame(columns, index=range(len(labels))), terms, references, labels)


def _from_formula(text: str, members: pd.DataFrame, labels: list[str]) -> Covariates:
    parts = [part.strip() for part in text.strip().removeprefix("~").split("+")]
    # A sum of columns needs no parser, and importing one takes longer than many fits.
    if all(part in members for part in parts):
        return _from_columns(members[list(dict.fromkeys(parts))], labels)

    from formulaic.transforms import C

    def category(values: Any, *args: Any, **options: Any) -> Any:
        # A code should be printed as 7, not 7.0.
        levels = pd.Series(values).astype(object).map(plain).astype("category")
        return C(_checked(levels), *args, **options)

    formula = Formula(text, list(members.columns))
    if formula.left is not None or "1" not in map(str, formula.right):
        raise ValueError(
            f"The formula {text!r} must have no left side and keep its intercept, as in "
            "'party + state': the response is the ideal point, and each bloc has an intercept."
        )
    used = {name: _complete(members[name], labels) for name in formula.predictors}
    data = formula.tidied(pd.DataFrame(used, pd.RangeIndex(len(labels))))
    data = data.assign(**{name: _checked(data[name]) for name in formula.bare})
    # Empty cells of an interaction get no column, so the limit is applied again below.
    matrix = formula.matrix(data, lambda _, width: _check_count(width, MAX_COLUMNS), C=category)
    spec = matrix.model_spec
    frame = pd.DataFrame(np.asarray(matrix), columns=list(spec.column_names))
    names: list[str] = []
    terms = {}
    for term, indices in spec.term_indices.items():
        # An interaction's empty cells are empty levels.
        own = [n for n in frame.columns[indices] if len(indices) == 1 or (frame[n] != 0).any()]
        if str(term) != "1":
            terms[str(term)] = list(range(len(names), len(names) + len(own)))
            names += own
    references = {}
    for factor, state in spec.factor_contrasts.items():
        coded = state.contrasts.get_coding_column_names(state.levels, reduced_rank=True)
        if len(left_out := [level for level in state.levels if level not in coded]) == 1:
            references[str(factor)] = str(left_out[0])
    frame = frame[names].rename(columns=lambda name: name.replace("[T.", "["))
    return _standardise(frame, terms, references, labels)


def _complete(column: pd.Series, labels: list[str]) -> pd.Series:
    if (missing := is_missing(column)).any():
        raise ValueError(
            f"The covariate {column.name!r} is missing for {_who(missing, labels)}. "
            "Fill it in, or leave those members out."
        )
    return column.reset_index(drop=True)


def _checked(column: pd.Series) -> pd.Series:
    """A tidy column as floats, or as categories with the largest first, to be the reference."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype(np.float64)
    counts = Counter(column.tolist())
    if len(counts) == 1:
        raise ValueError(f"The covariate {column.name!r} is constant: always {listing(counts)}.")
    if len(counts) == len(column) > 2:
        raise ValueError(f"The covariate {column.name!r} is a different category for each member.")
    _check_count(len(counts) - 1)
    levels = sorted(counts, key=str)
    largest = max(levels, key=counts.__getitem__)
    levels.sort(key=lambda level: level != largest)
    return column.astype(object).astype(pd.CategoricalDtype(levels))


def _standardise(
    frame: pd.DataFrame, terms: dict[str, list[int]], references: dict[str, str], labels: list[str]
) -> Covariates:
    _check_count(frame.shape[1])
    values = frame.to_numpy(dtype=np.float64)
    for name, column in zip(frame.columns, values.T, strict=True):
        if (bad := is_unusable(column)).any():
            raise ValueError(f"The covariate {name!r} is not finite for {_who(bad, labels)}.")
        if is_constant(column):
            raise ValueError(
                f"The covariate {name!r} is constant among the members fitted; "
                "each bloc already has an intercept."
            )
    centre, scale = values.mean(axis=0), values.std(axis=0)
    standardised = np.ascontiguousarray((values - centre) / scale)
    return Covariates(standardised, centre, scale, list(frame.columns), terms, references)


def _check_count(count: int, most: int = MAX_COVARIATES) -> None:
    if count > most:
        raise ValueError(f"There are {count:,} covariates, and the limit is {MAX_COVARIATES:,}.")


def _who(mask: Any, labels: list[str]) -> str:
    return listing([labels[i] for i in np.flatnonzero(mask)])
