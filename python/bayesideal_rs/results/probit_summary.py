"""A regression's summary, for a terminal or a notebook."""

from dataclasses import dataclass
from html import escape

import pandas as pd

_FORMATS = {"p_positive": "{:.3f}", "rhat": "{:.3f}", "ess": "{:,.0f}"}
_MAX_ROWS = 200


@dataclass(frozen=True, repr=False, eq=False)
class ProbitSummary:
    """Sentences about the fit, and its table of coefficients."""

    lines: list[str]
    table: pd.DataFrame

    def _formatted(self) -> pd.DataFrame:
        columns = {
            name: column.map(_FORMATS.get(str(name), "{:#.4g}").format)
            for name, column in self.table.items()
        }
        return pd.DataFrame(columns).rename_axis(None)

    def __repr__(self) -> str:
        return "\n".join([*self.lines, "", self._formatted().to_string(max_rows=_MAX_ROWS)])

    def _repr_html_(self) -> str:
        text = "<br>".join(map(escape, self.lines))
        return f"<p>{text}</p>{self._formatted().to_html(max_rows=_MAX_ROWS, escape=True)}"
