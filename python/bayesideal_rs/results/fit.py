"""What ideal-point fits and bloc regressions have in common."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.results.output import FilePath
from bayesideal_rs.results.parts import to_parts
from bayesideal_rs.results.posterior import Posterior

Extender = Callable[[int | None], Posterior]


class Fit:
    """A view of a `Posterior`. Each table is computed when it is first asked for."""

    kind: ClassVar[str]

    def __init__(self, posterior: Posterior, extender: Extender | None = None) -> None:
        self.posterior = posterior
        self._extender = extender

    @property
    def draws(self) -> dict[str, NDArray[Any]]:
        """Arrays whose first two axes are (chain, draw)."""
        return self.posterior.draws

    @property
    def converged(self) -> bool:
        """Whether the chains agree and hold enough effective draws."""
        return self.posterior.convergence.converged

    @property
    def verdict(self) -> str:
        """The convergence verdict in words."""
        return self.posterior.convergence.message

    @property
    def diagnostics(self) -> pd.DataFrame:
        """R-hat and effective sample size of everything that the verdict rests on."""
        return self.posterior.convergence.table

    @property
    def settings(self) -> dict[str, Any]:
        """The model and the run, with its seed."""
        return self.posterior.settings

    def extend(self, draws: int | None = None) -> Self:
        """Run the same chains further, for `draws` more or until they converge."""
        if self._extender is None:
            raise ValueError(
                "This fit was loaded, copied or sent from another process, so its chains cannot "
                f"be continued. Fit it again with more draws; its seed was {self.settings['seed']}."
            )
        # Replacing every attribute drops the cached tables with the old draws.
        self.__dict__ = {"posterior": self._extender(draws), "_extender": self._extender}
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[Posterior]]:
        return type(self), (self.posterior,)

    def save(self, path: FilePath) -> None:
        """Write the draws, data, settings and seed to one file, which `load` opens."""
        from bayesideal_rs.results import archive

        archive.write(path, self.kind, to_parts(self.posterior))
