"""Which class counts as positive, going by the classes' names."""

import re

import numpy as np

from islands.io.spelling import folded

# Words for the class that a disease or an event is set against. The likely ones count where the clear ones tie.
CLEAR_WORDS = {"control", "controls", "ctrl", "ctl", "normal", "normals", "healthy"}
CLEAR_WORDS |= {"negative", "negatives", "neg", "no", "0", "false"}
LIKELY_WORDS = {"benign", "absent", "none", "not", "non", "never", "without", "well", "unaffected", "untreated"}
LIKELY_WORDS |= {"placebo", "sham", "inactive", "wt", "wild", "wildtype", "hc", "cn", "nc", "-1"}
LIKELY_WORDS |= {"uninfected", "unexposed", "free", "alive", "living", "vehicle", "mock", "legit", "legitimate", "nein"}
INITIALS = {("n", "y"), ("n", "p"), ("n", "t"), ("f", "t")}  # no and yes, negative, normal and tumour, false and true
WORD = re.compile(r"(?:^-)?\d+(?:[.-]\d+)*|[^\W\d_]+")


def default_positive(classes: list[str], counts: np.ndarray) -> int:
    """The rarest of the classes that sound least like a control; of equally rare ones, the last."""
    return min(range(len(classes)), key=lambda at: (_like_a_control(classes[at], classes), counts[at], -at))


def _like_a_control(name: str, classes: list[str]) -> tuple[float, bool]:
    """The share of clear words comes first, so `normal` outranks `not normal`."""
    plain = folded(name)
    words = WORD.findall(folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))) or [""]
    is_likely = not LIKELY_WORDS.isdisjoint(words) or plain.endswith(("-", "-ve"))
    if len(classes) == 2:
        other = folded(classes[classes[0] == name])
        is_likely |= plain in (f"non{other}", f"no{other}") or (plain, other) in INITIALS
    return sum(word in CLEAR_WORDS for word in words) / len(words), is_likely
