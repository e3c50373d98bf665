"""A linear model's exports must give the probabilities that `islands predict` does."""

import ctypes
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from clinic import QUICK
from exported import CLASSES, FUSING, KINDS, NAMES, RESPELT, Value, awkward, c_predictions, compiled, value
from scipy.special import softmax

from islands import run
from islands.cli import main
from islands.results import summary

LINEAR = QUICK | {"model": "linear", "evaluate.folds": 0}


def fitted(frame, folder, **settings):
    settings = LINEAR | {"select.include": list(frame.columns[:-1])} | settings
    return run(frame, settings=settings, out=folder / "result.h5", quiet=True)


def probabilities(result, frame):
    return result.predict(frame)[[f"probability_{name}" for name in result.classes]].to_numpy()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_c_predicts_as_the_command_does(tmp_path, classes):
    frame, new = awkward(400, 0), awkward(600, 1, KINDS + RESPELT)[NAMES]
    new.iloc[:4, 0] = np.inf, -np.inf, 1e300, -3
    result = fitted(frame[frame["label"].isin(CLASSES[:classes])], tmp_path)
    assert main(["export", str(result.path), "--as", "c", "--out", str(tmp_path / "model.c")]) == 0
    library, found = (
        compiled((tmp_path / "model.c").read_text(), tmp_path / "model.so", FUSING),
        np.zeros((600, classes)),
    )
    for row, out in zip(new.to_numpy(object), found, strict=True):
        library.islands_probabilities((Value * 5)(*map(value, row)), out.ctypes.data_as(ctypes.c_void_p))
    assert found == pytest.approx(probabilities(result, new), abs=1e-5) and found.std() > 0.2
    assert (
        np.array(list(result.classes))[c_predictions(library, new)].tolist()
        == result.predict(new)["prediction"].tolist()
    )


def clinic(rows, classes, seed):
    """The log-odds of the last class rise by 0.1 a year, and by 1.5 in the east ward."""
    random = np.random.default_rng(seed)
    age, z, place = random.normal(60, 10, rows), random.normal(size=rows), random.integers(60, size=rows)
    ward, has_gap = random.choice(["west", "west", "east", "north"], rows), random.random(rows) < 0.2
    odds = 0.1 * (age - 60) + z + 1.5 * (ward == "east") + 1.5 * has_gap + 2 * (place % 2) - 2
    labels = np.where(odds + random.logistic(size=rows) > 0, classes - 1, random.integers(classes - 1, size=rows))
    columns = {"age": age, "crp": np.exp(2 * z), "ward": ward, "sex": random.choice(["f", "m"], rows)}
    columns |= {"dose": np.where(has_gap, np.nan, random.random(rows)), "place": [f"Z{code}x" for code in place]}
    return pd.DataFrame(columns | {"outcome": np.array(["control", "doubt", "ill"])[-classes:][labels]})


@pytest.fixture(scope="module", params=[2, 3])
def result(request, tmp_path_factory):
    return fitted(clinic(3000, request.param, 0), tmp_path_factory.mktemp("linear"), **{"data.positive": "ill"})


def by_hand(terms, frame):
    """One equation's log-odds, from its exported rows alone."""
    total, listed = np.zeros(len(frame)), {}
    for row in terms.itertuples():
        if row.term == "intercept":
            total += row.coefficient
            continue
        cells = frame[row.feature]
        if statement := re.fullmatch(r'\[".*?" is (not |none of these, nor )?(missing|".*")\]', row.term):
            holds = cells.isna() if statement[2] == "missing" else cells == json.loads(statement[2])
            listed[row.feature] = listed.get(row.feature, False) | holds
            total += row.coefficient * (~listed[row.feature] if statement[1] else holds)
        else:
            term = eval(row.term.replace(f'"{row.feature}"', "x"), {"x": cells, "ln": np.log, "asinh": np.arcsinh})
            total += row.coefficient * term.clip(row.low, row.high).fillna(row.mean)
    return np.asarray(total)


def test_the_terms_alone_give_the_probabilities_and_the_prediction(result):
    new, terms = clinic(300, 2, 1), pd.read_csv(io.StringIO(result.export("terms")))
    new.loc[:2, ["age", "ward", "sex", "place"]] = [[900, "new", "x", "new"], [np.nan] * 4, [-5, "east", "m", "Z1x"]]
    assert {'ln("crp")', '["dose" is missing]', '["place" is "Z7x"]'} <= set(terms["term"])
    found = softmax([by_hand(terms[terms["class"] == name], new) for name in result.classes], axis=0).T
    assert found == pytest.approx(probabilities(result, new), abs=1e-5)
    called = pd.DataFrame(found, columns=list(result.classes)).div(result.thresholds).idxmax(axis=1)
    assert called.tolist() == result.predict(new)["prediction"].tolist()


def test_the_odds_ratios_are_near_the_truth_in_the_tables_units(result):
    terms = result.terms.query("`class` == 'ill'").set_index("term")
    assert np.log(terms.loc['"age"', ["odds_ratio", "odds_ratio_per_sd"]].tolist()) == pytest.approx([0.1, 1], rel=0.2)
    assert np.log(terms.loc['["ward" is "east"]', "odds_ratio"]) == pytest.approx(1.5, rel=0.2)
    assert all("estimated after selection" in text for text in (result.export("equation"), result.report()))
    assert "export --as equation" in summary.as_text(result)


def test_the_csv_keeps_a_line_for_each_feature(result):
    table = pd.read_csv(io.StringIO(result.export("csv")), dtype=str).set_index("name")
    assert table.index.tolist() == result.chosen["name"].tolist()
    for name, terms in result.terms.groupby("feature"):
        found = json.loads(table.loc[name, "coefficient"] if name else table["intercept"].iloc[0])
        assert np.ravel(found) == pytest.approx(terms["coefficient"].to_numpy())
