"""How often, and with whom, a case is run."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from bench.mirror import contenders
from bench.mirror.arena import Arena
from bench.mirror.contenders import Contender, Job

T = TypeVar("T")


@dataclass(frozen=True)
class Trial:
    arena: Arena
    rounds: int
    ferry_only: bool

    def job(self, *topics: str, **details: Any) -> Job:
        return Job(self.arena, topics, self.arena.new_name("east"), **details)

    def repeat(self, name: str, run: Callable[[], T]) -> list[T]:
        outcomes = []
        for _ in range(self.rounds):
            outcomes.append(run())
            print(f"  {name}: {outcomes[-1]}", file=sys.stderr, flush=True)
        return outcomes

    def ours(self, run: Callable[[Contender], T]) -> list[T]:
        return self.repeat("ferry", lambda: run(contenders.ferry))

    def theirs(self, run: Callable[[Contender], T], other: Contender = contenders.mirror_maker) -> list[T]:
        return [] if self.ferry_only else self.repeat(other.__name__, lambda: run(other))

    def both(self, run: Callable[[Contender], T]) -> tuple[list[T], list[T]]:
        """Ferry and MirrorMaker 2 in turns, so that neither gets the warmer brokers or the quieter minute."""
        once = replace(self, rounds=1)
        turns = [(once.ours(run), once.theirs(run)) for _ in range(self.rounds)]
        return [each for ours, _ in turns for each in ours], [each for _, theirs in turns for each in theirs]
