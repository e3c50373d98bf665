"""What the summary and the report say of how far to trust a result."""

from islands.io.spelling import counted
from islands.results import figures
from islands.results.tables import Tables
from islands.results.text import listed, printable
from islands.results.wording import WORDING

_SIGNIFICANT = 0.05


def p_text(p_value: float) -> str:
    """The far tail of the test is only approximate."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def chance_sentence(result: Tables) -> str:
    model = "The model with its covariates" if result.covariates else "The model"
    if not result.permutations:
        subject = "The ROC area" if result.classes and not result.covariates else model
        return f"{subject} against chance: {p_text(result.p_value)}."
    count = len(result.permutations["gain"])
    least = ", the least that so few can give" if result.p_value <= 1 / (count + 1) else ""
    return f"{model} against {counted(count, 'permutation')} of the outcome: {p_text(result.p_value)}{least}."


def gain_sentence(result: Tables) -> str:
    if result.gains.empty:
        return ""
    metric = WORDING[result.task].headline
    gain, interval = figures.gain_texts(result)[metric]
    return f"Over the covariates alone, the gain in {figures.title(metric)} is {gain} (95% interval {interval})."


def heading(result: Tables) -> str:
    """Of a result that has no features to offer."""
    return "Nothing beats chance" if result.is_blind else "No feature adds to the covariates"


def _nothing_found(result: Tables) -> str:
    if not result.is_blind:
        return (
            f"{heading(result)}. None clearly improved on {listed(result.covariates)} in predicting {result.target!r} "
            "on rows that had not chosen it, so none is named, and the model has the covariates alone."
        )
    named = "those below are named only because the job asks for them" if result.selected else "none is named"
    doubt = f" Some folds did find a signal ({p_text(result.p_value)}), so more rows may reveal one."
    return (
        f"{heading(result)}. No features{' or covariates' * bool(result.covariates)} clearly predicted "
        f"{result.target!r} on rows that had not chosen them, so {named}, "
        f"and the model gives {WORDING[result.task].blind}.{doubt * (result.p_value < _SIGNIFICANT)}"
    )


def chance_warning(result: Tables) -> str:
    """What a reader must know before anything else, if the result may be luck."""
    if not result.beats_chance:
        return printable(_nothing_found(result))
    count = len(result.permutations.get("gain", ()))
    if count and _SIGNIFICANT <= result.p_value <= 1 / (count + 1):
        return (
            f"The model beat its {counted(count, 'permutation')}, but they are too few to rule out chance. "
            f"Set evaluate.permutations to at least {1 / _SIGNIFICANT:.0f}."
        )
    if result.p_value >= _SIGNIFICANT:
        return (
            f"The held-out estimate is not clearly better than chance ({p_text(result.p_value)}), "
            "so the features may be chance findings."
        )
    if len(result.gains) and result.gains.set_index("metric")["low"][WORDING[result.task].headline] <= 0:
        return "The held-out estimate is not clearly better than with the covariates alone, so the gain may be chance."
    return ""


def left_out_sentence(result: Tables) -> str:
    folds, table = len(result.folds), result.left_out
    names = [f"{row.name} ({round(row.frequency * folds)} of {folds})" for row in table.itertuples()]
    return f"Most folds chose these, which the answer lacks: {listed(names)}." if names and result.selected else ""


def stability_sentence(result: Tables) -> str:
    if empty := int((result.folds["size"] == 0).sum()):
        return f"In {empty} of the {len(result.folds)} folds, no feature was chosen."
    verdict = "the folds chose much the same features"
    if result.stability < 0.75:
        verdict = "the folds partly agree" if result.stability >= 0.4 else "the folds often chose other features"
    return f"Stability {result.stability:.2f} (1 is always the same choice, 0 is chance): {verdict}."
