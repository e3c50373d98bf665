"""The job's sections that every island kind shares, with their defaults."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue


def listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _seconds(value: Any) -> Any:
    if isinstance(value, str) and (match := re.fullmatch(r"(\d*\.?\d+) *([smhd])", value.strip())):
        return float(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]
    if isinstance(value, str) and (match := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", value.strip())):
        return sum(int(part or 0) * unit for part, unit in zip(match.groups(), (86400, 3600, 60, 1), strict=True))
    if isinstance(value, str) and not re.fullmatch(r"[\d.e+-]+", value.strip()):
        raise ValueError("seconds, or a time such as 10m, 2h or 1:30:00")
    return value


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("a text encoding, such as utf-8, cp1252 or utf-16") from None
    return name


Names = Annotated[list[str], BeforeValidator(listed)]
Count = Annotated[int, Field(ge=1)]
Activation = Literal["sine", "cosine", "sigmoid", "tanh"]
ACTIVATIONS: tuple[Activation, ...] = get_args(Activation)
EXAMPLE = "example:"  # begins a data.path that names a table from scikit-learn
AUTO = "auto"
_USUAL_KINDS = [
    kind for other in ("swarm", "coevolution", "perceptron", "gpp") for kind in ("elm", "elm", "elm", other)
]
MOST_HIDDEN = 1024
MOST_SIZE = 2000
Size = Annotated[int, Field(ge=1, le=MOST_SIZE)]
Hidden = Annotated[float, Field(gt=0, le=MOST_HIDDEN)]  # units or, below 1, a share of the rows


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class DataSettings(Section):
    path: str | None = None
    target: str | None = None
    task: Literal["auto", "classification", "regression", "survival"] = "auto"
    time: str | None = None
    weights: str | None = None
    covariates: Names = []
    together: Annotated[dict[str, Names], BeforeValidator(lambda value: value or {})] = {}
    labels: str | None = None
    groups: str | None = AUTO
    order: str | None = AUTO
    costs: str | None = None
    drop: Names = []
    categorical: Names = []
    classes: Names = []
    positive: str | None = None
    min_class_size: Count | Literal["auto"] = "auto"
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    sheet: str | None = None
    header: Annotated[int, Field(ge=0)] | Literal["auto"] = "auto"
    cls_order: Literal["label", "appearance"] | None = None
    annotation: str | None = None
    transform: Literal["log2", "log-cpm", "rank"] | None = None
    missing: Names = []
    missing_codes: bool = True
    dates: Literal["auto", "day-first", "month-first", "text"] = "auto"
    curves: bool = True
    effects: bool = True
    missingness: bool = True

    @property
    def row_columns(self) -> dict[str, str]:
        """The columns that the job names for the rows' groups and their order, by job key."""
        names = {"data.groups": self.groups, "data.order": self.order}
        return {key: name for key, name in names.items() if name is not None and name != AUTO}


class SelectSettings(Section):
    size: Size | Literal["auto", "best"] = "auto"
    max_size: Size | None = None
    max_cost: Annotated[float, Field(ge=0)] | None = None
    fdr: Annotated[float, Field(gt=0, lt=1)] | None = None
    include: Names = []
    exclude: Names = []
    metric: Literal["balanced", "accuracy", "auc"] = "balanced"
    sensitivity: Annotated[float, Field(gt=0, lt=1)] | None = None
    specificity: Annotated[float, Field(gt=0, lt=1)] | None = None
    enumerate: bool | Literal["auto"] = "auto"


class IslandSettings(Section):
    count: Annotated[int, Field(ge=1, le=65_536)] | None = None
    kinds: Annotated[Names, Field(min_length=1)] = _USUAL_KINDS
    activations: Annotated[list[Activation], BeforeValidator(listed), Field(min_length=1)] = list(ACTIVATIONS)
    hidden: Annotated[list[Hidden], BeforeValidator(listed), Field(min_length=1, max_length=2)] = [24, 64]

    @property
    def total(self) -> int:
        return self.count or 16

    @property
    def dealt(self) -> list[str]:
        """The listed kinds that get an island."""
        return self.kinds[: self.total]


class MigrationSettings(Section):
    topology: Literal["ring", "star", "full", "random", "none"] = "ring"
    elites: Annotated[int, Field(ge=0, le=1000)] = 3


class BudgetSettings(Section):
    epochs: Count = 20
    patience: Count | None = 5
    effort: Annotated[float, Field(gt=0)] = 1
    time: Annotated[float, BeforeValidator(_seconds), Field(gt=0)] | None = None


class EvaluateSettings(Section):
    folds: Annotated[int, Field(ge=0, le=0)] | Annotated[int, Field(ge=2)] = 5
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 0
    inner_folds: Annotated[int, Field(ge=2, le=1000)] = 5


class EstimatorSettings(Section):
    model_config = ConfigDict(serialize_by_alias=True)

    name: str | None = Field(default=None, alias="class")
    params: Annotated[dict[str, JsonValue], BeforeValidator(lambda params: params or {})] = {}
    scoring: str | None = None
    fits: Count | Literal["auto"] = "auto"
    inputs: Literal["auto", "given", "prepared"] = "auto"


class Settings(Section):
    """A job, less the sections that the island kinds add."""

    data: DataSettings = DataSettings()
    select: SelectSettings = SelectSettings()
    islands: IslandSettings = IslandSettings()
    migration: MigrationSettings = MigrationSettings()
    budget: BudgetSettings = BudgetSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    estimator: EstimatorSettings = EstimatorSettings()
    referee: str = "elm"
    model: str = "auto"
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    threads: Annotated[int, Field(ge=1, le=1024)] | Literal["auto"] = "auto"
    device: Literal["cpu", "gpu"] = "cpu"

    def section(self, kind: str) -> Any:
        return getattr(self, kind)
