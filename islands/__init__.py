"""Feature selection by an island model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from islands.api import run
    from islands.errors import InputError
    from islands.estimators import IslandClassifier, IslandRegressor, IslandSelector, IslandSurvival
    from islands.results.result import Result, load

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "IslandClassifier",
    "IslandRegressor",
    "IslandSelector",
    "IslandSurvival",
    "Result",
    "load",
    "run",
]

_HOMES = {"InputError": "errors", "Result": "results.result", "load": "results.result", "run": "api"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that worker ranks and `--help` pay for nothing that they do not need."""
    if name not in __all__:
        raise AttributeError(f"module 'islands' has no attribute {name!r}")
    return getattr(import_module(f"islands.{_HOMES.get(name, 'estimators')}"), name)
