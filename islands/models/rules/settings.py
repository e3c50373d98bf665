"""The settings of the rules, which are part of the job's `coevolution` section."""

from typing import Annotated

from pydantic import Field

from islands.settings import Section

Cost = Annotated[float, Field(ge=0, le=1e12)]


class RuleSettings(Section):
    beta: Annotated[float, Field(ge=0, lt=0.5)] = 0
    bins: Annotated[int, Field(ge=2, le=255)] = 4
    levels: Annotated[int, Field(ge=2, le=255)] = 10
    rule_length: Annotated[int, Field(ge=1, le=20)] = 4
    miss_cost: Cost | None = None
    false_alarm_cost: Cost | None = None
    defer_cost: Cost | None = None
