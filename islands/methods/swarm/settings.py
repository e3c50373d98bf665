"""The job's `swarm` section."""

from typing import Annotated, Literal

from pydantic import Field

from islands.search.settings import Share
from islands.settings import Count, Section

Pull = Annotated[float, Field(ge=0, le=100)]


class SwarmSettings(Section):
    variant: Literal["plain", "kernel-p"] = "plain"
    particles: Annotated[int, Field(ge=1, le=10_000)] = 50
    compartments: Annotated[int, Field(ge=1, le=64)] = 4
    iterations: Count | None = None
    pool: Annotated[int, Field(ge=4, le=4096)] = 256
    archive: Annotated[int, Field(ge=4, le=20_000)] = 200
    inertia: Share = 1.0
    cognitive: Pull = 2.0
    social: Pull = 12.0
    max_velocity: Annotated[float, Field(gt=0, le=100)] = 6.0
    leaders: Literal["near", "random"] = "near"
    transfer: Literal["both", "v", "s"] = "both"
    dissimilarity: Literal["absolute", "signed"] = "absolute"
    cut: Count | None = None
    svm_c: Annotated[float, Field(ge=1e-6, le=1e6)] | Literal["auto"] = "auto"
