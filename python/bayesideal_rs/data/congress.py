"""Conventions of the US Congress, shared by Poole's files, pscl and Voteview."""

import numpy as np
import pandas as pd

from bayesideal_rs.data.labels import ROLES, whole_numbers

# Pairs and announced positions (2 to 5) count as votes, as they do in NOMINATE and pscl.
CAST_CODES = {"yea": [1, 2, 3], "nay": [4, 5, 6], "missing": [7, 8, 9], "not_seated": [0]}

_PARTIES = {100: "D", 200: "R", 328: "I"}
# ICPSR state codes run in blocks, one for each region.
_STATE_BLOCKS = {
    1: "CT ME MA NH RI VT",
    11: "DE NJ NY PA",
    21: "IL IN MI OH WI",
    31: "IA KS MN MO NE ND SD",
    40: "VA AL AR FL GA LA MS NC SC TX",
    51: "KY MD OK TN DC WV",
    61: "AZ CO ID MT NV NM UT WY",
    71: "CA OR WA",
    81: "AK HI",
    99: "USA",
}
_STATES = {
    first + offset: state
    for first, block in _STATE_BLOCKS.items()
    for offset, state in enumerate(block.split())
}
_TERRITORIES = ("AS", "DC", "GU", "MP", "PR", "VI")


def party_labels(codes: pd.Series) -> pd.Series:
    """D, R or I; any other party keeps its ICPSR code as its label."""
    labels = {code: _PARTIES.get(code, str(code)) for code in whole_numbers(codes).dropna()}
    return codes.map(labels)


def state_labels(codes: pd.Series, otherwise: pd.Series) -> pd.Series:
    """Postal abbreviations for ICPSR state codes."""
    return codes.map(_STATES).astype(object).fillna(otherwise.astype(object))


def roles(states: pd.Series) -> pd.Categorical:
    """US files give the president the state USA; delegates sit for the territories."""
    kinds = np.select([states.isin(["USA"]), states.isin(_TERRITORIES)], ROLES[1:], ROLES[0])
    return pd.Categorical(kinds, categories=ROLES)
