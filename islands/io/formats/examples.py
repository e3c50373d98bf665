"""Real tables that scikit-learn ships, for the demo and the example jobs."""

from islands.errors import InputError, suggest
from islands.io.frames import source_of
from islands.io.source import Source

_NAMES = ("breast_cancer", "wine", "iris", "digits", "diabetes")


def read_example(name: str) -> Source:
    if name not in _NAMES:
        raise InputError(f"There is no such example table. {suggest(name, _NAMES)}")
    from sklearn import datasets

    if name == "diabetes":
        source = source_of(datasets.load_diabetes(as_frame=True, scaled=False).frame)
        source.targets = ["target"]
        return source
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    source = source_of(bunch.data.assign(**{"class": bunch.target_names[bunch.target]}))
    source.targets = ["class"]
    return source
