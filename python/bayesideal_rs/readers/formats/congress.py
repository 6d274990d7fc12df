"""Conventions of the US Congress, shared by Poole's files, pscl and Voteview."""

import numpy as np
import pandas as pd

from bayesideal_rs.readers.aliases import find_alias
from bayesideal_rs.votes.labels import ROLES, whole_numbers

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
    92: "PR AS GU MP VI",
    99: "USA",
}
_STATES = {
    first + offset: state
    for first, block in _STATE_BLOCKS.items()
    for offset, state in enumerate(block.split())
}
_TERRITORIES = ("AS", "DC", "GU", "MP", "PR", "VI")
_PSCL_LABEL = r"\((?P<party>\S+) (?P<state>USA|[A-Z]{2})(?:-\d+)?\)(?: \d+)?$"


def annotate(members: pd.DataFrame) -> pd.DataFrame:
    """Give members of Congress a `party`, `state` and `role`; leave any others as they are."""
    members = _decode(_decode(members, "party", "party_code"), "state", "state_icpsr")
    if "name" in members and not {"party", "state"} & set(members.columns):
        parts = members["name"].astype(str).str.extract(_PSCL_LABEL)
        if parts["state"].isin(_STATES.values()).mean() > 0.9:
            members = members.assign(party=parts["party"], state=parts["state"])
    if not {"party", "state"} <= set(members.columns):
        return members
    states = members["state"].astype(object)
    # Many countries' codes are also states', so the parties must be American as well.
    if not (states.isin(_STATES.values()).mean() > 0.5 and _is_american(members)):
        return members
    members = members.assign(party=members["party"].astype(object).replace("Indep", "I"))
    if "role" in members:
        return members
    # US files give the president the state USA; delegates sit for the territories.
    role = np.select([states == "USA", states.isin(_TERRITORIES)], ROLES[1:], ROLES[0])
    return members.assign(role=role)


def _is_american(members: pd.DataFrame) -> bool:
    has_icpsr = any("icpsr" in str(column).casefold() for column in members.columns)
    return has_icpsr or bool(members["party"].isin(["D", "R"]).mean() > 0.5)


def _decode(members: pd.DataFrame, name: str, code_name: str) -> pd.DataFrame:
    """Put labels for ICPSR's codes in the column `name`, and the codes in `code_name`."""
    party = find_alias(members.columns, ("partycode", "party"))
    state = find_alias(members.columns, ("stateicpsr", "stateabbrev", "state"))
    if party is None or state is None or (name in members and members[name].dtype.kind == "O"):
        return members
    has_icpsr = "icpsr" in members or "state_icpsr" in members
    if not (has_icpsr or members[party].isin([100, 200]).mean() > 0.5):
        return members
    source = name if name in members else code_name
    if source not in members or members[source].dtype.kind not in "iuf":
        return members
    codes = whole_numbers(members[source])
    known = _PARTIES if name == "party" else _STATES
    labels = {code: known.get(code, str(code)) for code in codes.dropna()}
    return members.assign(**{code_name: codes, name: codes.map(labels)})
