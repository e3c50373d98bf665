"""Exported programs. The C is compiled, and must predict as `islands predict` does."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from exported import FUSING, KINDS, NAMES, RESPELT, Value, awkward, c_predictions, compiled, texts, value
from programs import PROGRAMS, random_program

from islands import run
from islands.cli import main
from islands.io.build import new_rows_from_memory
from islands.models.inputs import legend, render_c
from islands.models.program.code import ADD, FIRST_INPUT, MUL, SEL, ZERO, blank
from islands.models.program.export import as_assembly, as_c
from islands.models.program.machine import build
from islands.models.program.machine import run as execute
from islands.prepare.encoding import EFFECT, MISSING
from islands.settings import DataSettings


@pytest.fixture(scope="module", params=[None, "log2"])
def result(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    awkward(400, 0).to_csv(folder / "train.csv", index=False)
    settings = PROGRAMS | {"select.size": 5, "evaluate.folds": 0, "data.transform": request.param}
    return run(folder / "train.csv", settings=settings, out=folder / "result.h5", quiet=True)


@pytest.fixture(scope="module")
def new_rows():
    frame = awkward(1500, 1, KINDS + RESPELT)
    frame.iloc[:4, 0] = np.inf, -np.inf, 1e300, -3
    return frame


@pytest.mark.parametrize("flags", [[], FUSING])
def test_the_c_predicts_as_the_command_does(result, new_rows, tmp_path, flags):
    new_rows.to_csv(tmp_path / "new.csv", index=False)
    assert main(["export", str(result.path), "--as", "c", "--out", str(tmp_path / "model.c")]) == 0
    assert main(["predict", str(result.path), str(tmp_path / "new.csv"), "--out", str(tmp_path / "out.csv")]) == 0
    library = compiled((tmp_path / "model.c").read_text(), tmp_path / "model.so", flags)
    assert texts(library, "islands_features", 5) == result.selected
    assert re.findall(r", /\* (\w+) \*/", (tmp_path / "model.c").read_text()) == ["number"] * 3 + ["text"] * 2
    predicted = np.array(texts(library, "islands_classes", 3))[c_predictions(library, new_rows[NAMES])]
    assert predicted.tolist() == pd.read_csv(tmp_path / "out.csv")["prediction"].tolist()
    assert (predicted == new_rows["label"]).mean() > 0.7


def with_program(result, program):
    predictor = result.predictor
    execute(build(np.zeros((len(predictor.encoding.feature), 1)), 3, 6, program[..., 0].size), program)
    arrays = predictor.fitted.arrays | {"program": program, "lines": np.array([[1, -0.7, 1.3], [0, 0.1, -0.1]])}
    return replace(predictor, fitted=replace(predictor.fitted, arrays=arrays))


@pytest.mark.parametrize("cycles", [0, 1, 2, 4, 9, 30])
def test_the_c_of_any_program_predicts_the_same(result, new_rows, tmp_path, monkeypatch, cycles):
    inputs = len(result.predictor.encoding.feature)
    program = random_program(np.random.default_rng(cycles), cycles, 3, 6, inputs) if cycles else blank(1, 1, 3)[0]
    predictor, classes = with_program(result, program), list(result.classes)
    monkeypatch.setattr(type(result), "predictor", predictor)
    library = compiled(as_c(predictor, classes), tmp_path / "model.so", FUSING)
    predicted = [classes[label] for label in c_predictions(library, new_rows[NAMES])]
    assert predicted == result.predict(new_rows)["prediction"].tolist()


@pytest.mark.parametrize("transform", [None, "log2"])
def test_the_c_reads_and_encodes_each_kind_of_column_as_the_model_does(tmp_path, transform):
    random = np.random.default_rng(0)
    labels, z = random.integers(3, size=900), random.normal(size=(5, 900))
    frame = pd.DataFrame(
        {
            "place": np.where(z[0] > 1.5, "Refused", [f"Z{3 * code + 1}" for code in random.integers(60, size=900)]),
            "coded": np.where(z[1] + labels > 2, -999, np.where(z[1] < -1.5, 5, z[2])),
            "left": 50 - np.exp(z[2]),
            "heavy": np.sinh(3 * z[3]),
            "tick": np.where(z[4] > 0, 1, np.nan),
            "seen": pd.to_datetime(np.floor(500 * z[4]), unit="D"),
        }
    )
    settings = PROGRAMS | {"select.size": 6, "evaluate.folds": 0, "data.missing": [5, "refused"]}
    settings |= {"data.transform": transform}
    result = run(frame.assign(y=labels)[:600], settings=settings, out=tmp_path / "r.h5", quiet=True)
    frame.loc[600:610, ["place", "tick", "left"]] = "new", 0, 9999
    predictor, count = result.predictor, len(result.predictor.encoding.feature)
    assert {EFFECT, MISSING} <= set(predictor.encoding.level)
    template = """{{ inputs.declarations() }}void encode(const islands_value raw[], float *out) {
    {{ inputs.statements() }}{% for column in columns %}out[{{ column }}] = x{{ column }};{% endfor %} }"""
    library = compiled(render_c(template, predictor, ["a"], range(count)), tmp_path / "inputs.so")
    found = np.zeros((900, count), np.float32)
    for row, out in zip(frame.assign(seen=np.floor(500 * z[4])).to_numpy(object), found, strict=True):
        library.encode((Value * 6)(*map(value, row)), out.ctypes)
    data = DataSettings(transform=transform)
    rows = new_rows_from_memory(frame, predictor.names, predictor.levels, "y", data, reading=predictor.reading)
    np.testing.assert_allclose(found, predictor.inputs(rows.values), atol=1e-6)
    assert legend(predictor, range(count))[0] == '"seen" is in days since 1970-01-01.'


def test_the_assembly_has_a_line_for_each_live_cycle(result):
    program = blank(1, 3, 2)[0]
    program[0] = (MUL, 4, FIRST_INPUT, ZERO - 4, 0), (ADD, 5, FIRST_INPUT, FIRST_INPUT, 0)
    program[2, 1] = SEL, 1, ~4, FIRST_INPUT + 3, ZERO
    lines = as_assembly(with_program(result, program), list(result.classes)).splitlines()
    assert [line for line in lines if line[0] != ";"] == ["mul r4, x0, -0.5 | nop", f"{'nop':16} | sel r1, r4, x3, 0.0"]
    assert re.findall(r";   (x\d+) = ", "\n".join(lines)) == ["x0", "x3"]
    assert sum(" scores " in line for line in lines) == 3
    assert ["(log2(1 + " in line for line in lines if " = (" in line] == [
        bool(result.job["data"]["transform"]),
        False,
    ]
