"""The tables of island kinds, referees and models. Their code is imported only when a job needs it.

docs/development.md says what each module must have.
"""

from importlib import import_module
from types import ModuleType

from islands.settings import Section, Settings

# A kind's name is that of its folder, and of its section in the job.
KINDS = ("elm", "swarm", "coevolution", "perceptron", "gpp")
REFEREES = {"elm": "elm", "graph": "swarm", "rough": "coevolution", "perceptron": "perceptron", "program": "gpp"}
MODELS = {"elm": "elm", "svm": "swarm", "rules": "coevolution", "perceptron": "perceptron", "program": "gpp"}
EXPORTS = {"rules": "rules", "assembly": "program", "c": "program"}  # each form's model


def section(name: str) -> type[Section]:
    return getattr(import_module(f"islands.methods.{name}.settings"), f"{name.capitalize()}Settings")


def kind(name: str) -> ModuleType:
    return import_module(f"islands.methods.{name}.island")


def model(name: str) -> ModuleType:
    return import_module("islands.models.elm" if name == "elm" else f"islands.models.{name}.model")


def in_use(settings: Settings, hook: str) -> dict[str, ModuleType]:
    """The kinds of the job's islands and of its referee that have this function."""
    modules = {name: kind(name) for name in (*settings.islands.sailing, REFEREES[settings.referee])}
    return {name: module for name, module in modules.items() if hasattr(module, hook)}
