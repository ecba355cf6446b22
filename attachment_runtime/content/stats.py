"""Stat declarations, modifiers, and the one formula that combines them."""

import math
import sys
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ..core.frozen import EMPTY, FrozenDict
from ..core.tags import Tag, TagFilter
from .model import Model, Number

MAX_AMOUNT = 1e15
Amount = Annotated[Number, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]
_Count = Annotated[int, Field(strict=True, ge=1)]

ADD, PERCENT, MULTIPLY, SET = range(4)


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
        """A value brought within `min` and `max`, and rounded if the stat is an integer."""
        if self.min is not None and value < self.min:
            value = self.min
        if self.max is not None and value > self.max:
            value = self.max
        if self.integer and math.isfinite(value):
            # The margin keeps a half a half: in binary, 50 plus 15% falls just short of 57.5.
            return int(math.copysign(math.floor(abs(value) + 0.500000001), value))
        return value


class StatChange(Model):
    """One change to one stat: exactly one of add, percent, multiply and set."""

    stat: str = Field(min_length=1, description="The stat to change.")
    add: Amount | None = Field(None, description="Added to the base value.")
    percent: Amount | None = Field(None, description="Percentages are summed, then applied once.")
    multiply: Amount | None = Field(None, description="Multiplies the value after the percentages.")
    set: Amount | None = Field(None, description="Replaces the value.")
    priority: int = Field(0, strict=True, description="Among several `set`, the highest priority wins.")

    @model_validator(mode="after")
    def _one_operation(self) -> Self:
        if (self.add, self.percent, self.multiply, self.set).count(None) != 3:
            raise ValueError("give exactly one of add, percent, multiply and set")
        return self


class When(TagFilter):
    """A tag filter that can also count."""

    count: Annotated[dict[Tag, _Count], AfterValidator(lambda counts: FrozenDict(counts))] = Field(
        EMPTY, description="By tag, the least number of members that have it. Such a modifier applies only once."
    )


class Modifier(StatChange):
    """A change that a definition makes to the build that it is in."""

    when: When | None = Field(None, description="Applies only while the build's tags pass this filter.")


def term_of(change: StatChange) -> tuple[int, Any]:
    """Which argument of `formula` a change belongs in (ADD, PERCENT, MULTIPLY or SET), and its value there."""
    if change.add is not None:
        return ADD, change.add
    if change.percent is not None:
        return PERCENT, change.percent
    return (SET, (change.priority, change.set)) if change.multiply is None else (MULTIPLY, change.multiply)


def formula(
    addends: Sequence[float],
    percents: Sequence[float],
    factors: Sequence[float],
    overrides: Sequence[tuple[int, float]],
    declaration: StatDeclaration | None,
) -> float:
    """The value of a stat, whose base is among the addends. Sums are exact and factors sorted: order never matters."""
    if overrides:
        value = max(overrides)[1]
    else:
        value = math.fsum(addends)
        if percents:
            scale = 1 + math.fsum(percents) / 100
            value *= scale if scale > 0 else 0.0
        if factors:
            value *= math.prod(sorted(factors))
            if not math.isfinite(value):
                value = 0.0 if math.isnan(value) else math.copysign(sys.float_info.max, value)
    value += 0.0  # turns -0.0 into 0.0
    return value if declaration is None else declaration.normalize(value)
