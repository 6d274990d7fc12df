"""What a suite asks to have measured."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

OURS = "bayesideal_rs"

Record = dict[str, Any]


class Length(NamedTuple):
    """A chain's warm-up, and the iterations that follow it. Both are multiples of `thin`."""

    warmup: int
    iterations: int
    thin: int = 1

    @property
    def draws(self) -> int:
        return self.iterations // self.thin

    def options(self) -> dict[str, int]:
        """The arguments of `bi.ideal` for this length."""
        return {"warmup": self.warmup, "draws": self.draws, "thin": self.thin}

    def label(self, chains: int) -> str:
        thinned = f", thin {self.thin}" * (self.thin > 1)
        return f"{chains} × ({self.warmup:,} + {self.iterations:,}){thinned}"


@dataclass(frozen=True)
class Measurement:
    """One call of `task`, in a process of its own. `case` and `side` place it in its table."""

    case: str
    side: str
    task: Callable[..., Record]
    arguments: dict[str, Any]
    cores: int = 1
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def is_peer(self) -> bool:
        return self.task.__module__ == "tasks.peer"

    @property
    def key(self) -> str:
        """All that the result depends on, so that a changed run length is measured afresh."""
        name = f"{self.task.__module__}:{self.task.__name__}"
        return json.dumps([name, self.arguments, self.cores, self.environment], sort_keys=True)


@dataclass(frozen=True)
class Budget:
    """The number of seeds, and the factor on every run length."""

    seeds: int
    effort: float

    def length(self, warmup: int, iterations: int, thin: int = 1) -> Length:
        """The usual length, scaled. A chain that is not thinned stays so, as it would lose ESS."""
        warmup, iterations = self.count(warmup, 10), self.count(iterations, 20)
        thin = self.count(thin, 1) if thin > 1 else 1
        return Length(max(thin, warmup - warmup % thin), iterations - iterations % thin, thin)

    def count(self, usual: int, least: int) -> int:
        return max(least, round(usual * self.effort))

    def repeated(
        self,
        case: str,
        side: str,
        task: Callable[..., Record],
        *,
        slow: bool = False,
        cores: int = 1,
        environment: dict[str, str] | None = None,
        **arguments: Any,
    ) -> Iterator[Measurement]:
        """`task(case, seed, ...)` for every seed or, if it is `slow`, for a third of them."""
        for seed in range(1, 1 + (max(1, self.seeds // 3) if slow else self.seeds)):
            given = {"case": case, "seed": seed, **arguments}
            yield Measurement(case, side, task, given, cores, environment or {})
