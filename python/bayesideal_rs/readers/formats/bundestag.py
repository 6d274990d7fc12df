"""The Bundestag's sheets: one for each division, with a column of 1 and 0 for each answer."""

from dataclasses import replace

import pandas as pd

from bayesideal_rs.readers.guesses.roles import answers
from bayesideal_rs.readers.long import long_record
from bayesideal_rs.readers.options import Options
from bayesideal_rs.readers.sides import attach
from bayesideal_rs.votes.record import Record

_DIVISION = ("Wahlperiode", "Sitzungnr", "Abstimmnr")
COLUMNS = (*_DIVISION, "Name", "Vorname", "ja", "nein")


def read(frame: pd.DataFrame, options: Options, owner: str) -> Record:
    # `Name` is the surname, with a place in brackets where two members share it.
    frame = answers(frame, owner).rename(columns={"Name": "last_name"})
    frame["name"] = frame["Vorname"].astype(object) + " " + frame["last_name"].astype(object)
    options = replace(options, member="name", item=_DIVISION, vote="vote")
    # Every sitting member has a row on every sheet.
    return replace(attach(long_record(frame, options, owner), options), lists_absences=True)
