"""What `islands export` writes."""

from islands.errors import InputError, suggest
from islands.models.model import EXPORTS, model_named
from islands.results import equation
from islands.results.spreadsheet import as_csv
from islands.results.tables import Tables

_FORMS = EXPORTS | {"equation": ["linear"], "terms": ["linear"]}


def _features(result: Tables) -> str:
    table = result.chosen.assign(stand_ins=result.chosen["stand_ins"].map("; ".join))
    if result.model == "linear" and result.selected:
        table = table.join(equation.beside_features(result), on="name")
    return as_csv(table, ["class"])


def export(result: Tables, form: str) -> str:
    if form == "csv":
        return _features(result)
    if form not in _FORMS:
        raise InputError(f"There is no export as {form!r}. {suggest(form, ['csv', *_FORMS])}")
    if result.model == "estimator":  # which need not be loaded to say so
        raise InputError(f"{result.path} holds a {result.estimator}, which has no export as {form}. Export it as csv.")
    predictor = result.predictor
    if (model := predictor.fitted.model) not in _FORMS[form]:
        jobs = ", or with ".join(
            "model=program, referee=program and gpp islands" if name == "program" else f"model={name}"
            for name in _FORMS[form]
        )
        raise InputError(
            f"{result.path} holds the model {model!r}, which cannot be exported as {form}. "
            f"Export it as csv, or run the job again with {jobs}."
        )
    if form == "equation":
        return equation.as_text(result)
    if form == "terms":
        return as_csv(result.terms, ["class", "against"])
    write = model_named(model).export
    assert write, "a model in EXPORTS can export itself"
    return write(form, predictor, list(result.classes))
