"""What cannot take the table's task or its weights is left out of the default mix, and refused if it is asked for."""

from islands.errors import InputError
from islands.io.table import Table
from islands.methods import kinds
from islands.methods.method import Method
from islands.models.model import Model, model_named
from islands.settings import Settings


def _beyond(part: Method | Model, table: Table) -> str | None:
    if table.task not in part.tasks:
        return f"do {table.task}"
    return "weight rows" if table.weights is not None and not part.takes_weights else None


def suited(settings: Settings, table: Table) -> Settings:
    """The job, with `elm` islands in place of those of the default kinds that cannot search this table."""
    section, select = settings.islands, settings.select
    if "kinds" not in section.model_fields_set:
        able = ["elm" if _beyond(kinds.method(kind), table) else kind for kind in section.kinds]
        settings = settings.model_copy(update={"islands": section.model_copy(update={"kinds": able})})
    if lack := _beyond(kinds.method(kinds.refereeing(settings)), table):
        raise InputError(f"The referee {settings.referee!r} cannot {lack}. Set referee to elm.")
    for kind in settings.islands.dealt:
        if lack := _beyond(kinds.method(kind), table):
            raise InputError(f"The kind {kind!r} cannot {lack}. Take it out of islands.kinds.")
    if settings.model != "auto" and (lack := _beyond(model_named(settings.model), table)):
        raise InputError(f"The model {settings.model!r} cannot {lack}. Set model to auto, linear or elm.")
    if settings.device == "gpu" and (table.outcome is not None or table.weights is not None):
        lack = "weight rows" if table.outcome is None else f"do {table.task}"
        raise InputError(f"The device 'gpu' cannot {lack}. Set device to cpu.")
    if (select.sensitivity or select.specificity) and table.outcome is not None:
        raise InputError(f"select.sensitivity and select.specificity are for classes, not {table.task}. Remove it.")
    if (select.sensitivity or select.specificity) and len(table.classes) > 2:
        raise InputError(
            f"select.sensitivity and select.specificity need two classes, but there are {len(table.classes)}. "
            "Name two in data.classes, or remove the setting."
        )
    return settings
