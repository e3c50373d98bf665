"""From the job's `estimator` section to an estimator. A job may come from anyone, so it can name nothing else."""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from islands.errors import InputError, suggest
from islands.settings import DataSettings

_LIBRARIES = ("sklearn", "sksurv", "lightgbm", "xgboost", "imblearn")
_WORDS = {"true": True, "false": False, "null": None}
_EXAMPLE = "such as sklearn.ensemble.RandomForestClassifier"


def _source_of(module: str) -> bytes:
    """Found without importing it or its parents. It is empty if there is no such Python file."""
    spec = PathFinder.find_spec((parts := module.split("."))[0])
    for part in parts[1:]:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
    return Path(spec.origin).read_bytes() if spec and spec.origin and spec.origin.endswith(".py") else b""


def _defines_estimator(module: str, name: str) -> bool:
    """Whether its source derives a class of this name from one of the libraries' classes."""
    try:
        nodes = list(ast.walk(ast.parse(_source_of(module))))
    except SyntaxError, ValueError, OSError:
        return False
    imported = {
        (alias.asname or alias.name).partition(".")[0]
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).partition(".")[0] in _LIBRARIES
    }
    derived = set[str]()
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            bases = {ast.unparse(base).partition(".")[0] for base in node.bases}
            derived |= {node.name} if bases & (imported | derived) else set()
    return name in derived


def _may_import(module: str, name: str) -> bool:
    """Importing a module runs it, so there must first be a reason to think that it holds the estimator."""
    is_public = not re.search(r"\._|test", module) and module.partition(".")[0] in _LIBRARIES
    return module in sys.modules or is_public or _defines_estimator(module, name)


def _class_named(path: Any) -> Any:
    from sklearn.base import BaseEstimator

    module, _, name = str(path).rpartition(".")
    refusal = f"The job names {path!r:.100}, which is not a scikit-learn estimator."
    if not (module and all(map(str.isidentifier, str(path).split("."))) and _may_import(module, name)):
        raise InputError(f"{refusal} Give a class with the module that defines it, {_EXAMPLE}.")
    try:
        members = import_module(module)
    except ImportError as error:
        raise InputError(f"The job names {path!r}, which cannot be imported: {error}. Install or correct it.") from None

    def is_estimator(member: Any) -> bool:
        return isinstance(member, type) and issubclass(member, BaseEstimator) and hasattr(member, "fit")

    if not is_estimator(found := vars(members).get(name)):
        known = [key for key, member in vars(members).items() if is_estimator(member)]
        raise InputError(f"{refusal} {suggest(name, known) if known else f'Give a class, {_EXAMPLE}.'}")
    return found


def _sections(value: Any) -> Iterator[dict[str, Any]]:
    """Every mapping that names a class, at any depth."""
    if isinstance(value, dict) and "class" in value:
        yield value
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _sections(part)


def _check(section: dict[str, Any]) -> None:
    kind, params = _class_named(section["class"]), section.get("params") or {}
    if section.keys() - {"class", "params"} or not isinstance(params, dict):
        raise InputError(
            f"Write {section['class']} as {{class: ..., params: {{name: value, ...}}}}, with no other key."
        )
    if params.get("memory") is not None:
        raise InputError(f"A job cannot set the memory of {kind.__name__}, as that is a folder of pickles. Remove it.")
    known = inspect.signature(kind).parameters
    if not any(own.kind == own.VAR_KEYWORD for own in known.values()) and (unknown := params.keys() - known.keys()):
        raise InputError(f"{kind.__name__} has no parameter {min(unknown)!r}. {suggest(min(unknown), known)}")


def _scalar(text: str) -> Any:
    """A job's values come as text."""
    if re.fullmatch(r"[+-]?\d+", text):
        return int(text)
    if re.fullmatch(r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf)", text):
        return float(text)
    return None if text == "None" else _WORDS.get(text.lower(), text)


def _built(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_built, value))
    if not isinstance(value, dict):
        return _scalar(value) if isinstance(value, str) else value
    if "class" not in value:
        return {_scalar(key): _built(item) for key, item in value.items()}
    kind, params = _class_named(value["class"]), _built(value.get("params") or {})
    for name, own in inspect.signature(kind).parameters.items():  # YAML has no tuples
        if isinstance(own.default, tuple) and isinstance(params.get(name), list):
            params[name] = tuple(params[name])
    try:
        return kind(**params)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make a {kind.__name__}: {error}. Correct estimator.params.") from None


def estimator_named(name: str, params: dict[str, Any]) -> Any:
    """Every class, those among the parameters too, is checked before any is called."""
    section = {"class": name, "params": params}
    for own in _sections(section):
        _check(own)
    return _built(section)


def data_for(estimator: Any, data: DataSettings, has_times: bool = False) -> DataSettings:
    """Whole numbers may be classes or counts. The kind of estimator says which, unless the job does."""
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    if data.task != "auto" or data.time or has_times or not isinstance(estimator, BaseEstimator):
        return data
    task = "classification" if is_classifier(estimator) else "regression" if is_regressor(estimator) else "auto"
    return data.model_copy(update={"task": task})
