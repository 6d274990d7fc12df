"""What files call their columns. Each list runs from the surest name to the least sure."""

import re
from collections.abc import Hashable, Iterable
from functools import lru_cache

from bayesideal_rs.text import key, words

_PEOPLE = words(
    "member legislator senator representative justice judge voter mp mep deputy councillor "
    "councilor politician person delegate lawmaker candidate respondent student councilmember "
    "abgeordneter deputado diputado député deputato"
)
MEMBER_ID = (
    *words("icpsr icpsrlegis memberid legislatorid legid peopleid personid voterid mandateid"),
    *(f"{person}id" for person in _PEOPLE),
    *words("bioguideid repid id"),
)
MEMBER_NAME = (
    *words("name bioname legisname fullname repname"),
    *(f"{person}name" for person in _PEOPLE),
    *_PEOPLE,
    *words("memberofparliament country 議員名 議員氏名 氏名 nome nombre nom"),
)
FIRST_NAME = words("firstname givenname forename vorname")
LAST_NAME = words("lastname surname familyname nachname")
PARTY = (
    *words("party partyname fraktion fraktion/gruppe partei partido parti epg 政党/会派 会派 政党"),
    *words("politicalparty politicalaffiliation partyaffiliation politicalgroup"),
    *(f"{person}party" for person in _PEOPLE),
)
STATE = words("state stateabbrev kanton canton")
ITEM_ID = words(
    "rollcallid rollcall rollnumber rollcallnumber voteeventid voteid votenumber voteno "
    "voteregistrationnumber rcid pollid itemid item divisionid division caseid case motion billid "
    "bill divisionnumber rcnum rc docket billnumber abstimmung scrutin votacao votação votación id"
)
DATE = words(
    "date votedate datedecision decisiondate polldate divisiondate votedon datum sitzungsdatum "
    "fecha 日付"
)
VOTE = words(
    "vote castcode votecast votedesc membervoted position option choice voto stimme 投票 votetext "
    "votevalue"
)
_CHAMBER = words("chamber kammer kamer chambre camara cámara câmara")
# These may name a chamber, or much else.
_LOOSELY = ("house", "body")
CHAMBER = (*_CHAMBER, *_LOOSELY)
# Roll calls are often numbered afresh in each of these. Those after BODY may describe a member.
BODY = (*words("congress legislature parliament"), *_CHAMBER)
SITTING = (*BODY, *_LOOSELY, *words("session term year"))

_TRAITS = words(
    "partycode partyid statecode district dist cd constituency region gender sex female male age "
    "incumbent role caucus faction affiliation"
)
OF_MEMBERS = frozenset(
    MEMBER_ID[:-1] + MEMBER_NAME + FIRST_NAME + LAST_NAME + PARTY + STATE + _TRAITS
)
OF_ITEMS = frozenset(
    ITEM_ID + DATE + words("time title description question result decision passed outcome topic")
) - {"id"}
DESCRIPTIVE = OF_MEMBERS | OF_ITEMS | {"id", "cong", "notes", "total", *SITTING} - {*_LOOSELY}
# Facts about a member that are coded 1 and 0, as votes are.
INDICATORS = frozenset(
    words(
        "dem democrat democratic rep republican gop independent south southern north freshman "
        "senior majority minority government opposition coalition urban rural white black hispanic "
        "woman veteran leader chair retiring treated treatment lawyer "
        "reelected elected married teaparty frau femme mujer"
    )
)


@lru_cache(maxsize=1 << 16, typed=True)
def fold(name: Hashable) -> str:
    """A column's name without case, spacing or joining marks: Roll_Call.ID is rollcallid."""
    return re.sub(r"[_.\-]", "", key(name))


def name_parts(name: Hashable) -> set[str]:
    """The words of a name such as dateDecision or vote_date."""
    return {
        part.casefold() for part in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*", str(name))
    }


def find_alias(columns: Iterable[Hashable], aliases: Iterable[str]) -> Hashable | None:
    """The column with the surest of the `aliases`."""
    by_name = {fold(column): column for column in reversed(list(columns))}
    return next((by_name[alias] for alias in aliases if alias in by_name), None)
