"""From files to a Table, or to new rows for a model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from islands.errors import InputError
from islands.io.annotation import annotated, symbols_for
from islands.io.build import build_table
from islands.io.formats import read_source
from islands.io.new_rows import NewRows, file_names, new_rows_of
from islands.io.outcome import labels_in
from islands.io.reading import Reading
from islands.io.reshaping import with_traits_as_columns
from islands.io.roles import expected_names, roles_in, selected
from islands.io.samples import turned_to, with_labels
from islands.io.small_classes import learnable
from islands.io.source import Source, distinct
from islands.io.spelling import match
from islands.io.table import Table
from islands.io.target import default_target
from islands.io.weights import weights_in, without_weightless
from islands.settings import DataSettings


def read_table(settings: DataSettings) -> Table:
    return learnable(read_whole_table(settings), settings)


def read_whole_table(settings: DataSettings) -> Table:
    """With the classes that are too small to learn."""
    source = read_source(_path(settings), settings, expected_names(settings))
    return table_in_source(source, settings)


def table_in_source(source: Source, settings: DataSettings) -> Table:
    if settings.labels:
        source = with_labels(source, settings)
    source, weights = without_weightless(source, weights_in(source, settings))
    roles = roles_in(source, settings)
    labels = labels_in(source, settings, roles)
    source = with_traits_as_columns(source, roles.covariates)
    aliases = []
    if settings.annotation:
        symbols = symbols_for(source.names, Path(settings.annotation), settings.encoding)
        aliases = [symbols, list(map(annotated, source.names, symbols, strict=True))]
        source.notes.append(f"The annotation has symbols for {sum(map(bool, symbols)):,} of {len(symbols):,} columns.")
    barred = roles.barred(source, labels.target, selected(settings.drop, "data.drop", source, *aliases))
    table = build_table(source, labels, None, weights, settings, barred)
    if not aliases:
        return table
    return replace(table, names=distinct([name for column, name in enumerate(aliases[1]) if column not in barred]))


def read_new_rows(
    settings: DataSettings,
    names: list[str],
    levels: dict[int, list[str]],
    target: str,
    classes: Sequence[str] = (),
    reading: Reading | None = None,
    task: str = "classification",
    time: str | None = None,
) -> NewRows:
    wanted = file_names(names, settings)
    source = read_source(_path(settings), settings, [*wanted, settings.target or target])
    if settings.labels:
        source = with_labels(source, settings)
        # A second cohort's sheet has names of its own, but one that gives the covariates need have no labels.
        gives_covariates = max(match(wanted, list(source.traits)), default=-1) >= 0 and settings.covariates
        if not settings.target and source.find(target) is None and not gives_covariates:
            remedy = f"Name the label in {settings.labels} with --target"
            target, notes = default_target(source, [source.find(time or "") or ""], task, remedy)
            source.notes += notes
    else:
        source = turned_to(source, wanted)
    return new_rows_of(source, settings, names, levels, target, classes, reading, task, time)


def _path(settings: DataSettings) -> Path:
    if not settings.path:
        raise InputError("The job names no table. Set data.path.")
    return Path(settings.path)
