"""The base of everything that a pack file holds."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field

# Strict, so that `true` and "4" are reported rather than read as numbers.
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Vector = tuple[Number, Number, Number]


class Model(BaseModel):
    """Immutable, so that every user shares one instance. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        for cached in vars(copy).keys() - type(self).model_fields.keys():  # worked out from the old fields
            del vars(copy)[cached]
        return copy
