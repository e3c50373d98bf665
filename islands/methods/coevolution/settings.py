"""The job's `coevolution` section."""

from typing import Annotated

from pydantic import Field

from islands.models.rules.settings import RuleSettings
from islands.settings import Count


class CoevolutionSettings(RuleSettings):
    attributes: Count | None = None
    favour_relevant: bool = False
    sample: Annotated[int, Field(ge=10)] = 5000
    population: Annotated[int, Field(ge=2, le=1000)] = 8
