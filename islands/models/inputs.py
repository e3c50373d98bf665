"""A model's input columns in the user's terms: as formulas, and as the C that every exported model begins with."""

import json
import re
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from islands.io import spelling
from islands.io.identifiers import named_like_ids
from islands.io.missing_codes import CODES
from islands.io.numerals import read_words
from islands.io.reading import TICK, UNITS
from islands.models.predictor import Predictor
from islands.prepare import encoding
from islands.prepare.encoding import ASINH, EFFECT, LINEAR, LOG, MISSING, NUMERIC


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _transformed(predictor: Predictor) -> set[int]:
    """The features to which the job's `data.transform` applies."""
    if predictor.reading.transform is None:
        return set()
    return set(range(len(predictor.names))) - {
        *predictor.levels,
        *predictor.reading.times,
        *named_like_ids(predictor.names),
    }


def formula(predictor: Predictor, column: int) -> str:
    """A column before it is centred and scaled, such as ln("crp" + 0.3) or ["sex" is "f"]."""
    own = predictor.encoding
    feature, level, origin, unit = own.feature[column], own.level[column], own.origin[column], own.unit[column]
    value = quoted(predictor.names[feature])
    if level <= EFFECT:
        return f"effect{EFFECT - level + 1}({value})"
    if level != NUMERIC:
        return f"[{value} is {'missing' if level == MISSING else quoted(predictor.levels[feature][level])}]"
    if feature in _transformed(predictor) and predictor.reading.transform == "rank":
        value = f"rank({value})"
    elif feature in _transformed(predictor):
        value = f"log2(1 + {value}{' per million' if predictor.reading.transform == 'log-cpm' else ''})"
    shifted = f"{value} {'+' if origin < 0 else '-'} {abs(origin):.15g}" if origin else value
    if own.curve[column] == LOG:
        return f"ln({shifted})" if unit > 0 else f"-ln({origin + 0:.15g} - {value})"
    if own.curve[column] == ASINH:
        return f"asinh({f'({shifted})' if origin else value} / {unit:.15g})"
    return value


def legend(predictor: Predictor, columns: Iterable[int]) -> list[str]:
    """Lines that say what the formulas of these columns leave unsaid."""
    own, columns, lines = predictor.encoding, list(columns), []
    features = sorted(set(own.feature[columns].tolist()))
    if predictor.reading.transform == "rank" and _transformed(predictor).intersection(features):
        lines.append(f"A rank is {_rank(predictor)}.")
    for feature in sorted(predictor.reading.times.intersection(features)):
        lines.append(f"{quoted(predictor.names[feature])} is in {UNITS[predictor.reading.kinds[feature]]}.")
    for column in columns:
        if own.level[column] <= EFFECT:
            names = ["missing", "any other", *map(quoted, predictor.levels[own.feature[column]])]
            pairs = zip(names, own.effects[column][0], strict=True)
            known = ", ".join(f"{name} {effect:.4g}" for name, effect in pairs if effect)
            lines.append(f"{formula(predictor, column)} is 0, except for: {known}.")
    return lines


def _rank(predictor: Predictor) -> str:
    return f"the share of the sample's {len(predictor.reading.ranked):,} measured values that are smaller"


def c_string(text: str) -> str:
    """Every byte that could end the literal, begin a trigraph or open a comment is written in octal."""
    plain = re.sub(rb"[^\w .,:;+=<>()#%-]", lambda byte: b"\\%03o" % byte[0][0], text.encode(errors="replace"))
    return f'"{plain.decode()}"'


def _c_number(predictor: Predictor, feature: int) -> str:
    """As the reader delivers it. Ranks and counts per million are the caller's work, and hold no codes."""
    value, reading, is_transformed = f"raw[{feature}].number", predictor.reading, feature in _transformed(predictor)
    if feature not in reading.times and np.isfinite(read_words(reading.missing)[0]).any():
        value = f"islands_named({value})"
    if reading.kinds.get(feature) == TICK:
        value = f"({value} == 0.0 ? NAN : {value})"
    if reading.bounds is not None and not (is_transformed and predictor.reading.transform != "log2"):
        least, most = np.clip(reading.bounds[:, feature], -1e308, 1e308).tolist()
        value = f"islands_known({value}, {least}, {most})"
    return f"islands_log({value})" if is_transformed and predictor.reading.transform != "rank" else value


def _c_column(predictor: Predictor, column: int) -> str:
    feature, level, *scaling, curve, origin, unit = (field[column].item() for field in predictor.encoding[:-1])
    if level <= EFFECT:
        value = f"effects{column}[level{feature} == {MISSING} ? 0 : level{feature} + 2]"
    elif feature in predictor.levels:
        value = f"level{feature} == {level}"
    else:
        value = _c_number(predictor, feature)
        value = f"!isfinite({value})" if level == MISSING else value
    arguments = ", ".join(map(str, [value, *scaling]))
    if curve == LINEAR:
        return f"islands_scale({arguments})"
    return f"islands_curve({arguments}, {int(curve == LOG)}, {origin}, {unit})"


def render_c(template: str, predictor: Predictor, classes: list[str], used: Iterable[int], /, **context: Any) -> str:
    """Fill a model's template, which calls inputs.remarks() in its first comment and inputs.declarations() after it.

    In a function of `raw`, inputs.statements() defines a float for each `used` column: x0, x1 and so on.
    """
    columns = {column: _c_column(predictor, column) for column in used}
    own, reading, code = predictor.encoding, predictor.reading, "".join(columns.values())
    features, named = [int(own.feature[column]) for column in columns], read_words(reading.missing)[0]
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"text": c_string, "folded": spelling.folded}
    shared = {
        "names": predictor.names,
        "classes": classes,
        "columns": columns,
        "levels": {feature: predictor.levels[feature] for feature in features if feature in predictor.levels},
        "kinds": {feature: UNITS.get(kind, "number") for feature, kind in reading.kinds.items()}
        | dict.fromkeys(predictor.levels, "text"),
        "effects": {column: own.effects[column][0].tolist() for column in columns if own.level[column] <= EFFECT},
        "codes": CODES if "islands_known" in code else [],
        "named_numbers": named[np.isfinite(named)].tolist() if "islands_named" in code else [],
        "named_words": list(map(spelling.folded, reading.missing)),
        "rank": _rank(predictor) if predictor.reading.transform == "rank" else None,
        "logged": predictor.reading.transform != "rank" and _transformed(predictor).intersection(features),
        "curved": own.curve[list(columns)].any(),
        "transform": predictor.reading.transform,
        "missing_words": sorted(spelling.MISSING),
        "encoding": encoding,
    }
    inputs = environment.from_string((files(__package__) / "inputs.c.j2").read_text()).make_module(shared)
    return environment.from_string(template).render(shared | context, inputs=inputs)
