"""Conventions of the US Congress, shared by Poole's files, pscl and Voteview."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.readers.guesses.names import find_alias
from bayesideal_rs.text import keys, listing
from bayesideal_rs.votes.labels import ROLES, whole_numbers
from bayesideal_rs.votes.notes import note
from bayesideal_rs.votes.record import ABSENT, BLANK, Record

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
# ICPSR numbers the presidents in order, from Washington.
PRESIDENTS = range(99869, 99950)
TERRITORIES = ("AS", "DC", "GU", "MP", "PR", "VI")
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
    role = np.select([states == "USA", states.isin(TERRITORIES)], ROLES[1:], ROLES[0])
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


def _sittings(frame: pd.DataFrame) -> NDArray[Any]:
    return keys(frame["congress"]).to_numpy() + " " + keys(frame["chamber"]).to_numpy()


def item_range(terms: pd.DataFrame, items: pd.DataFrame) -> tuple[NDArray[np.intp], ...]:
    """The first and the last item of each term's congress and chamber, or -1 if it has none."""
    ends = pd.Series(range(len(items))).groupby(_sittings(items)).agg(["min", "max"])
    return tuple(ends.reindex(_sittings(terms), fill_value=-1).to_numpy(dtype=np.intp).T)


def within_seats(record: Record, terms: pd.DataFrame, member: NDArray[np.intp]) -> Record:
    """Unseat those whom a file lists as not voting before they came or after they left.

    `terms` has a row for each `member` in each congress and chamber. Where a state or a district
    has more people listed than seats, the seats go to those whose own votes lie nearest.
    """
    state = find_alias(terms.columns, ("stateicpsr", "stateabbrev"))
    if state is None:
        return record
    sitting, sittings = pd.factorize(_sittings(record.items))
    in_senate = (keys(terms["chamber"]) == "senate").to_numpy()
    district = pd.to_numeric(terms.get("district_code", pd.Series(0, terms.index)), errors="coerce")
    place = pd.DataFrame(
        {"sitting": pd.Index(sittings).get_indexer(pd.Index(_sittings(terms))), "member": member}
    )
    place = place.assign(state=keys(terms[state]).to_numpy(), seats=1 + in_senate)
    place = place.assign(district=np.where(in_senate, 0, district))
    # Districts 0, 98 and 99 elect at large, and may have any number of seats.
    place = place[(in_senate | place["district"].between(1, 97)) & (place["state"] != "")]
    groups = place.groupby(["sitting", "state", "district"])
    place = place.assign(group=groups.ngroup())[groups["member"].transform("size") > place["seats"]]

    term_at = np.full((len(sittings), len(record.members)), -1, dtype=np.int32)
    term_at[place["sitting"], place["member"]] = np.arange(len(place))
    entry = np.flatnonzero((term_at.max(axis=0) >= 0)[record.member_index])
    term = term_at[sitting[record.item_index[entry]], record.member_index[entry]]
    spoken = (term >= 0) & (record.status[entry] != BLANK)
    entry, term = entry[spoken], term[spoken]
    item, seats = record.item_index[entry], place["seats"].to_numpy()[term]
    cell = pd.factorize(place["group"].to_numpy()[term] * len(record.items) + item)[0]
    if not (np.bincount(cell)[cell] > seats).any():
        return record

    listed = pd.DataFrame(
        {"entry": entry, "term": term, "item": item, "cell": cell, "seats": seats}
    )
    listed = listed.drop_duplicates(["term", "item"]).sort_values(["term", "item"])
    absent = record.status[listed["entry"]] == ABSENT
    # A district has had at least as many seats as it has had members voting at once.
    at_once = pd.Series(~absent, listed.index).groupby(listed["cell"]).transform("sum")
    most = at_once.groupby(place["group"].to_numpy()[listed["term"]]).transform("median")
    cast = listed["item"].where(~absent).groupby(listed["term"])
    since, until = listed["item"] - cast.ffill(), cast.bfill() - listed["item"]
    distance = (since + until).fillna(len(record.items) + since.fillna(until)).fillna(np.inf)
    rank = distance.groupby(listed["cell"]).rank(method="first")
    surplus = listed[absent & (rank > np.maximum(listed["seats"], most))]
    # A row that the file repeats goes with its twin.
    gone = entry[
        pd.MultiIndex.from_arrays([term, item]).isin(
            pd.MultiIndex.from_frame(surplus[["term", "item"]])
        )
    ]
    if gone.size:
        who = record.members[find_alias(record.members.columns, ("name", "bioname")) or "id"]
        who = who.iloc[np.unique(record.member_index[gone])]
        note(
            f"{listing(who, 4)} are listed as not voting while their seats were held by "
            "others, and count as not seated then."
        )
    status = record.status.copy()
    status[gone] = BLANK
    return replace(record, status=status)
