"""What files call their columns. Each list runs from the surest name to the least sure."""

import re
from collections.abc import Hashable, Iterable

from bayesideal_rs.text import key


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


MEMBER_ID = _names(
    "icpsr icpsrlegis memberid legislatorid legid peopleid personid voterid mepid mpid "
    "councillorid bioguideid id"
)
MEMBER_NAME = _names(
    "name bioname membername legislatorname legisname fullname mepname councillorname votername "
    "justicename member legislator senator representative justice judge voter mp mep deputy "
    "country 議員名 議員氏名 氏名 nome nombre nom"
)
PARTY = _names("party partyname fraktion partei partido parti epg 政党/会派 会派 政党")
STATE = _names("state stateabbrev kanton canton")
ITEM_ID = _names(
    "rollcallid rollcall rollnumber rollcallnumber voteid votenumber voteregistrationnumber rcid "
    "itemid item divisionid division caseid case motion billid bill id"
)
DATE = _names("date votedate datum fecha 日付")
VOTE = _names("vote castcode votecast votedesc position option choice voto stimme 投票")
# Roll calls are often numbered afresh in each of these.
SITTING = _names("congress legislature parliament chamber session term year")

OF_MEMBERS = frozenset(
    MEMBER_ID
    + MEMBER_NAME
    + PARTY
    + STATE
    + _names(
        "partycode partyid statecode district dist cd constituency region gender sex female male "
        "age incumbent role firstname lastname surname"
    )
) - {"id"}
OF_ITEMS = frozenset(
    ITEM_ID + DATE + _names("time title description question result decision passed outcome topic")
) - {"id"}
DESCRIPTIVE = OF_MEMBERS | OF_ITEMS | {"id", "cong", "notes", "total", *SITTING}


def fold(name: object) -> str:
    """A column's name without case, spacing or joining marks: Roll_Call.ID is rollcallid."""
    return re.sub(r"[_.\-]", "", key(name))


def find_alias(columns: Iterable[Hashable], aliases: Iterable[str]) -> Hashable | None:
    """The column with the surest of the `aliases`."""
    by_name = {fold(column): column for column in reversed(list(columns))}
    return next((by_name[alias] for alias in aliases if alias in by_name), None)
