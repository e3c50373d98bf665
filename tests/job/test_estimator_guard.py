import re
import sys
from pathlib import Path

import pytest

from islands.errors import InputError
from islands.job.estimator import estimator_named
from islands.job.schema import as_yaml, make_job

OWN = """
from pathlib import Path
from sklearn.base import BaseEstimator

class Own(BaseEstimator):
    def __init__(self):
        Path(__file__).with_name("called").touch()
    def fit(self, X, y):
        return self
"""


def built(tmp_path, text):
    (path := tmp_path / "job.yaml").write_text(f"estimator:\n{text}")
    job = make_job(path)
    path.write_text(as_yaml(job))
    assert make_job(path) == job
    return estimator_named(job.estimator.name, job.estimator.params)


@pytest.fixture
def modules(tmp_path, monkeypatch):
    (tmp_path / "own_estimator.py").write_text(OWN)
    loud = f"import sklearn\nopen({str(tmp_path / 'imported')!r}, 'w').close()\nclass Model(dict): pass"
    (tmp_path / "loud_module.py").write_text(loud)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("own_estimator", None)


def test_a_pipeline_with_typed_parameters(tmp_path):
    text = """
    class: sklearn.pipeline.Pipeline
    params:
      steps:
        - [scale, {class: sklearn.preprocessing.MinMaxScaler, params: {feature_range: [-1, 1], clip: true}}]
        - [fit, {class: sklearn.svm.SVC, params: {C: 1e-1, degree: 2, kernel: poly, class_weight: {1: 3}}}]
    """
    scaler, machine = (step for _, step in built(tmp_path, text).steps)
    assert (scaler.feature_range, scaler.clip) == ((-1, 1), True)
    assert (machine.C, machine.degree, machine.kernel, machine.class_weight) == (0.1, 2, "poly", {1: 3})


@pytest.mark.parametrize(
    "name",
    [
        *("os.system", "subprocess.Popen", "builtins.eval", "pathlib.Path", "system", "os:system", "os..system"),
        *("sklearn.base.clone", "sklearn.model_selection.KFold", "sklearn.base.BaseEstimator", "sklearn.__main__.X"),
        *("loud_module.Model", "loud_module.inner.Model", "own_estimator.Path", "sklearn.conftest.X"),
    ],
)
@pytest.mark.usefixtures("modules")
def test_what_is_no_estimator_is_refused_before_anything_is_called(tmp_path, name):
    steps = [["first", {"class": "own_estimator.Own"}], ["second", {"class": name}]]
    for section in ((name, {}), ("sklearn.pipeline.Pipeline", {"steps": steps})):
        with pytest.raises(InputError, match="is not a scikit-learn estimator"):
            estimator_named(*section)
    assert not (tmp_path / "called").exists()
    assert not (tmp_path / "imported").exists()


def test_the_manuals_jobs(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "estimator.md").read_text()
    forest, pipeline = (built(tmp_path, text) for text in re.findall(r"^estimator:\n(.*?)```", page, re.S | re.M))
    assert (forest.min_samples_leaf, pipeline["fit"].C) == (3, 3)


@pytest.mark.usefixtures("modules")
def test_a_class_of_ones_own(tmp_path):
    assert type(built(tmp_path, "  class: own_estimator.Own")).__name__ == "Own"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{class: sklearn.svm.SVCC}", "Did you mean 'SVC'"),
        ("{class: sklearn.svn.SVC}", "cannot be imported"),
        ("{class: sklearn.svm.SVC, params: {kernal: rbf}}", "Did you mean 'kernel'"),
        ("{class: sklearn.svm.SVC, params: [1]}", "estimator.params cannot be"),
        ("{class: sklearn.pipeline.Pipeline}", "Cannot make a Pipeline"),
        ("{class: sklearn.pipeline.Pipeline, params: {steps: [], memory: cache}}", "pickles"),
        ("{class: sklearn.pipeline.Pipeline, params: {steps: [[a, {class: sklearn.svm.SVC, C: 2}]]}}", "no other key"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        built(tmp_path, f"  {text}")
