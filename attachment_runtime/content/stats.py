"""Stat declarations, modifiers, and the one formula that combines them."""

import math
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, model_validator

from ..tags import TagFilter
from .model import Model, Number


class StatDeclaration(Model):
    """The limits of a stat, and how to show it."""

    min: Number | None = Field(None, description="The result is never lower than this.")
    max: Number | None = Field(None, description="The result is never higher than this.")
    integer: bool = Field(False, description="Round the result to a whole number, halves away from zero.")
    unit: str = Field("", description="Shown after the value, such as kg.")
    better: Literal["higher", "lower"] = Field("higher", description="Which way is an improvement.")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g})")
        return self

    def normalize(self, value: float) -> float:
        if self.min is not None and value < self.min:
            value = self.min
        if self.max is not None and value > self.max:
            value = self.max
        if self.integer and math.isfinite(value):
            return int(math.copysign(math.floor(abs(value) + 0.5), value))
        return value


class StatChange(Model):
    """One change to one stat: exactly one of add, percent, multiply and set."""

    stat: str = Field(min_length=1, description="The stat to change.")
    add: Number | None = Field(None, description="Added to the base value.")
    percent: Number | None = Field(None, description="Percentages are summed, then applied once.")
    multiply: Number | None = Field(None, description="Multiplies the value after the percentages.")
    set: Number | None = Field(None, description="Replaces the value.")
    priority: int = Field(0, strict=True, description="Among several `set`, the highest priority wins.")

    @model_validator(mode="after")
    def _one_operation(self) -> Self:
        if (self.add, self.percent, self.multiply, self.set).count(None) != 3:
            raise ValueError("give exactly one of add, percent, multiply and set")
        return self


class Modifier(StatChange):
    """A change that a part makes to its weapon."""

    when: TagFilter | None = Field(None, description="Applies only while the build's tags pass this filter.")


def combine(base: float, changes: Iterable[StatChange], declaration: StatDeclaration | None = None) -> float:
    """The value of a stat. Sums are exact and factors sorted, so the order of the changes never matters."""
    terms = [base]
    percents: list[float] = []
    factors: list[float] = []
    overrides: list[tuple[int, float]] = []
    for change in changes:
        if change.add is not None:
            terms.append(change.add)
        elif change.percent is not None:
            percents.append(change.percent)
        elif change.multiply is not None:
            factors.append(change.multiply)
        elif change.set is not None:
            overrides.append((change.priority, change.set))
    if overrides:
        value = max(overrides)[1]
    else:
        value = math.fsum(terms) * max(0.0, 1 + math.fsum(percents) / 100) * math.prod(sorted(factors))
    return declaration.normalize(value) if declaration else value
