"""The job file: its schema, how it is read and overridden, and what is said when it is wrong."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from os.path import expanduser
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import BaseModel, ValidationError, create_model

from islands.errors import InputError, suggest
from islands.job.estimator import data_for, estimator_named
from islands.methods.kinds import KINDS, Kind, referees
from islands.models.model import MODELS
from islands.settings import EXAMPLE, Settings

SUFFIXES = (".yaml", ".yml")
_PATHS = ("data.path", "data.labels", "data.annotation", "data.costs")
_LARGEST_FILE = 10_000_000
# The words of pydantic's messages that ours leave out.
_PADDING = re.compile(r"^(Input should be|\w+ should have|Value error,) |, unable to .*| after validation")


class _Loader(yaml.SafeLoader):
    """Leaves every value but null as text for the schema to read. YAML would make False of a class called `no`."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _keys(schema: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in schema.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _keys(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + (field.alias or name)


class _Job(Settings):
    def __reduce__(self) -> tuple[Any, ...]:
        """Its class is made at run time, so another rank makes it again from the kinds."""
        return _empty_job, (tuple(KINDS.items()),), self.__getstate__()


@cache
def _schema(kinds: tuple[tuple[str, Kind], ...]) -> type[Settings]:
    """The settings, with a section for each kind."""
    sections: dict[str, Any] = {name: (kind.settings, kind.settings()) for name, kind in kinds}
    return create_model("Job", __base__=_Job, __module__=__name__, **sections)


def _empty_job(kinds: tuple[tuple[str, Kind], ...]) -> Settings:
    KINDS.update(kinds)
    return object.__new__(_schema(kinds))


def job_keys() -> list[str]:
    return list(_keys(_schema(tuple(KINDS.items()))))


def _plain(value: Any) -> Any:
    """A value from Python, NumPy or pandas as a job file would give it. True may be the name of a class."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range | set):
        return [_plain(item) for item in (sorted(value, key=str) if isinstance(value, set) else value)]
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return str(value) if isinstance(value, bool) else value


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested sections as dotted keys."""
    flat: dict[str, Any] = {}
    keys = job_keys()
    for name, value in settings.items():
        key = f"{prefix}{name}".strip().lower()
        is_section = key in KINDS or any(known.startswith(f"{key}.") for known in keys)
        if is_section and isinstance(value, Mapping | None):
            found = flatten(value or {}, f"{key}.")
        elif is_section:
            inside = ", ".join(known for known in keys if known.startswith(f"{key}."))
            raise InputError(f"{key!r} is a section of the job, and takes no value of its own. Its keys are {inside}.")
        elif key in keys:
            found = {key: _plain(value)}
        else:
            key += f".{next(iter(value))}" if isinstance(value, Mapping) and value else ""
            elsewhere = [known for known in keys if known.rpartition(".")[2] == key.rpartition(".")[2]]
            advice = f"Did you mean {elsewhere[0]!r}?" if len(elsewhere) == 1 else suggest(key, keys)
            raise InputError(f"The job has no key {key!r}. {advice}")
        if twice := found.keys() & flat.keys():
            raise InputError(f"The job key {min(twice)!r} is given twice. Keep one.")
        flat |= found
    return flat


def _parse(text: str | bytes, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = f", line {mark.line + 1}" if mark else ""
        has_odd_spaces = mark and {"\t", "\N{NO-BREAK SPACE}"} & set(mark.buffer or "")
        advice = " It has tabs or no-break spaces, which YAML does not take for spaces." if has_odd_spaces else ""
        raise InputError(f"{source}{line} is not valid YAML: {error.problem}.{advice}") from None
    except yaml.YAMLError, RecursionError:
        raise InputError(f"{source} is not YAML text. Save it as UTF-8.") from None


def _resolved(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    paths = {key: value for key, value in settings.items() if key in _PATHS and isinstance(value, str | Path)}
    paths = {key: value for key, value in paths.items() if not str(value).startswith(EXAMPLE)}
    return settings | {key: str((folder / expanduser(value)).absolute()) for key, value in paths.items()}


def read_job(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{path} is over 10 MB, too large for a job file. Name the table in data.path.")
        content = _parse(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read the job file {path}: {error.strerror}.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} is not a job. The least that one holds is: data: {{path: table.csv}}")
    return _resolved(flatten(content), path.parent)


def as_yaml(job: Settings) -> str:
    """A job file that gives this job from any folder."""
    return yaml.safe_dump(job.model_dump(mode="json", exclude_unset=True), sort_keys=False)


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as select.size=10, not {text!r}.")
    return key, _parse(value, f"--set {text}") if value.strip()[:1] in "[{'\"" or value == "null" else value


def _check_choice(key: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        raise InputError(f"{key} cannot be {value!r}. {suggest(value, known)}")


def make_job(source: str | Path | Mapping[str, Any] | None, *overrides: Mapping[str, Any]) -> Settings:
    """A job from a job file, a table's path or a mapping, with keys overridden."""
    flat: dict[str, Any] = {}
    if isinstance(source, str | Path):
        flat, source = (
            (read_job(Path(source)), {}) if Path(source).suffix.lower() in SUFFIXES else ({}, {"data.path": source})
        )
    for settings in (source or {}, *overrides):
        flat |= _resolved(flatten(settings), Path())
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        parent, _, name = key.rpartition(".")
        (nested.setdefault(parent, {}) if parent else nested)[name] = value
    try:
        job = _schema(tuple(KINDS.items()))(**nested)
    except ValidationError as error:
        faults = [(".".join(map(str, fault["loc"])) + ".", fault["msg"]) for fault in error.errors()]
        key = next(key for key in flat if faults[0][0].startswith(f"{key}."))
        wishes = [_PADDING.sub("", text) for place, text in faults if place.startswith(f"{key}.")]
        raise InputError(
            f"{key} cannot be {flat[key]!r:.80}. Expected: {', or '.join(dict.fromkeys(wishes))}."
        ) from None
    for kind in job.islands.kinds:
        _check_choice("islands.kinds", kind, KINDS)
    _check_choice("referee", job.referee, referees())
    _check_choice("model", job.model, ["auto", *MODELS])
    if "program" in (job.referee, job.model) and (job.referee != "program" or "gpp" not in job.islands.kinds):
        raise InputError("Programs come from gpp islands. Set referee to program, and have gpp in islands.kinds.")
    if job.referee == "program" and job.select.enumerate is True:
        raise InputError("Programs cannot be enumerated. Set select.enumerate to auto.")
    if job.select.sensitivity and job.select.specificity:
        raise InputError("One threshold cannot aim for both select.sensitivity and select.specificity. Remove one.")
    if (job.select.sensitivity or job.select.specificity) and job.model == "rules":
        raise InputError(
            "Rules have no threshold for select.sensitivity or select.specificity to move. Set coevolution.miss_cost "
            "and coevolution.false_alarm_cost instead, or choose another model."
        )
    if job.device == "gpu" and "elm" not in (*job.islands.dealt, job.referee):
        raise InputError("A GPU scores only elm islands and the elm referee. Add one of them, or set device to cpu.")
    if job.estimator.name:
        return job.model_copy(
            update={"data": data_for(estimator_named(job.estimator.name, job.estimator.params), job.data)}
        )
    return job
