"""Which cells of a survival study's target mark an event, and which a censored row."""

import re

import numpy as np

from islands.errors import InputError, suggest
from islands.io.numerals import GAPS
from islands.io.spelling import MISSING, categorise, folded, listing, match

CLASSES = ["censored", "event"]
_ANSWERS = dict.fromkeys(["1", "true", "t", "yes", "y"], 1) | dict.fromkeys(["0", "false", "f", "no", "n"], 0)
_EVENT = re.compile(
    r"dead|died|deaths?|deceased|expired|dod|events?|uncensored|observed|occurred|fail(?:ed|ure)?|relapsed?"
    r"|recur(?:red|rence|rent)?|progress(?:ed|ion)|metastas[ie]s|churn(?:ed)?"
)
_NO_EVENT = re.compile(r"(?:right)?censor(?:ed|ing)?|alive|living|surviv(?:ed|or)|lost|ned|remission|ongoing|none")
_DENIALS = {"no", "not", "non", "without", "free"}
# Under these names a 1 or a yes may as well mean that nothing happened.
_REVERSED = re.compile(r"cens|cnsr|alive|living|surviv(?:ed|or)|survival$|free$", re.IGNORECASE)
_MOST_BLANK = 0.05  # of the rows, where all the others have the event; more look like a tick box


def words_in(name: str) -> list[str]:
    """`DiseaseFree`, `disease_free` and `0:disease free` all have the same two."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def meaning_of(word: str) -> int:
    """1 for a word that says that the event happened, 0 for one that says that it did not, and else -1."""
    words = words_in(word)
    happened, did_not = (any(map(pattern.fullmatch, words)) for pattern in (_EVENT, _NO_EVENT))
    denials = _DENIALS.intersection(words)
    if happened == did_not:
        return 0 if not happened and denials and "disease" in words else -1
    if did_not:
        return -1 if denials & {"not", "non"} else 0
    is_death = words[0] in ("dead", "died", "death", "deceased")
    if is_death and (denials or "other" in words):  # a death that may not be the event of the study
        return -1
    return 0 if denials else 1


def _levels(cells: np.ndarray) -> tuple[np.ndarray, list[str]]:
    return categorise(cells, MISSING.union(word for word in set(cells) if word.casefold() in GAPS - {"none"}))[:2]


def _usual(levels: list[str], name: str) -> np.ndarray:
    answers = {} if _REVERSED.search(name) else _ANSWERS
    return np.array([answers.get(folded(level), meaning_of(level)) for level in levels], int)


def events_in(cells: np.ndarray, name: str, positive: str | None) -> tuple[np.ndarray, list[str]]:
    """For each row 1, 0 if it is censored or -1 if its cell is blank; and notes. `positive` is data.positive."""
    codes, levels = _levels(cells)
    if positive is None:
        meanings = _usual(levels, name)
        if (meanings < 0).any():
            raise InputError(
                f"Which value of {name!r} marks the event? It has {listing(levels, 8)}. "
                "Name it with --set data.positive=VALUE; rows with any other value count as censored."
            )
    elif (found := _position(positive, levels)) < 0:
        raise InputError(f"data.positive: no row has the event {positive!r} in {name!r}. {suggest(positive, levels)}")
    else:
        meanings = (np.arange(len(levels)) == found).astype(int)
    if len(levels) == meanings.sum() == 1 and (codes < 0).mean() > _MOST_BLANK:
        raise InputError(
            f"{name!r} is {levels[0]!r} or blank. If a blank means censored, write that in those cells; "
            "if it means unknown, remove those rows."
        )
    if positive is None and set(map(folded, levels)) <= _ANSWERS.keys():
        return np.append(meanings, -1)[codes], []
    parts = [
        f"{listing(own)} as {what}"
        for meaning, what in ((1, "the event"), (0, "censored"))
        if (own := [level for level, its in zip(levels, meanings, strict=True) if its == meaning])
    ]
    return np.append(meanings, -1)[codes], [f"In {name!r}, read {', and '.join(parts)}. See data.positive."]


def _position(positive: str, levels: list[str]) -> int:
    """A job file's `yes` or `true` arrives as either, so answers match by what they mean."""
    [found] = match([positive], levels)
    alike = [at for at, level in enumerate(levels) if _ANSWERS.get(folded(level), 2) == _ANSWERS.get(folded(positive))]
    return alike[0] if found < 0 and len(alike) == 1 else found


def new_events(cells: np.ndarray, name: str, positive: str | None) -> tuple[np.ndarray, list[str]]:
    """As `events_in`, for a second cohort, which may have no event or spell it otherwise. Doubt gives -1."""
    codes, levels = _levels(cells)
    meanings = _usual(levels, name)
    if positive is not None:
        found = _position(positive, levels)
        if found >= 0:
            meanings = (np.arange(len(levels)) == found).astype(int)
        else:  # trained on 1 and 2, a 1 cannot be taken for the event
            meanings = np.array([meaning_of(level) for level in levels], int)
            meanings[meanings < 0] = 0 if len(levels) == 1 else -1
    if (meanings < 0).any():
        note = f"The rows are not scored, since {name!r} has {listing(levels)}. Write the events as in training."
        return np.full(len(cells), -1), [note]
    return np.append(meanings, -1)[codes], []
