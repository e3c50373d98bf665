"""Write this folder's files. Run it with commit 4c9071b installed, whose results have format 1:  python make.py"""

import contextlib
import gzip
import io
import json
import re
import signal
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from islands.cli import main

HERE = Path(__file__).parent
SMALL = ["islands.count=2", "budget.epochs=2", "budget.effort=0.1", "evaluate.folds=2", "select.enumerate=false"]
SMALL += ["select.include=[ward,dose]", "select.max_size=4", "threads=1"]
# Each model's kind, its referee, and its own forms of export.
MODELS = {
    "elm": ("elm", "elm", []),
    "svm": ("swarm", "graph", []),
    "rules": ("coevolution", "rough", ["rules"]),
    "perceptron": ("perceptron", "perceptron", []),
    "program": ("gpp", "program", ["assembly", "c"]),
}


def table(rows, seed, wards):
    random = np.random.default_rng(seed)
    is_ill = random.permutation(rows) % 5 < 2
    frame = pd.DataFrame(random.normal(size=(rows, 5)), columns=["dose", "größe", "a", "b", "c"])
    frame["dose"] = np.exp(frame["dose"] + 1.5 * is_ill)
    frame["größe"] -= 1.5 * is_ill
    frame["ward"] = np.where(is_ill & (random.random(rows) < 0.7), "east", random.choice(wards, rows))
    return frame.round(3).mask(random.random(frame.shape) < 0.08).assign(outcome=np.where(is_ill, "ill", "well"))


def printed(*words):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        status = main(list(map(str, words)))
    return text.getvalue() if status == 0 else None


def stopping_after(epochs):
    """Counted over all of a study's searches."""
    left = iter(range(epochs - 1, -99, -1))
    return patch("islands.progress.Display.epoch", lambda *_: next(left) or signal.raise_signal(signal.SIGTERM))


def write(name, model, epochs, folder):
    kind, referee, forms = MODELS[model]
    out, keys = folder / f"{name}.h5", [*SMALL, f"islands.kinds={kind}", f"referee={referee}", f"model={model}"]
    with stopping_after(epochs):
        printed("run", folder / "table.csv", "--out", out, "--quiet", *(f"--set={key}" for key in keys))
    (HERE / f"{name}.h5.gz").write_bytes(gzip.compress(out.read_bytes(), mtime=0))
    printed("report", out)
    page = out.with_suffix(".html").read_text()
    expected = {
        "keys": keys,
        "shown": json.loads(printed("show", out, "--json")),
        "predicted": printed("predict", out, HERE / "new.csv"),
        "exported": {form: printed("export", out, "--as", form) for form in ["csv", *forms]},
        "reported": re.findall(r'<(?:td class="number[^"]*"|dd)>(-?\d+\.\d+%?)', page),
    }
    (HERE / f"{name}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    table(25, 1, ["north", "west", "never seen"]).to_csv(HERE / "new.csv", index=False)
    with tempfile.TemporaryDirectory() as scratch:
        for folder in (HERE, Path(scratch)):
            table(60, 0, ["east", "north", "west"]).to_csv(folder / "table.csv", index=False)
        for model in MODELS:
            write(f"{model}-finished", model, 99, Path(scratch))
            write(f"{model}-stopped", model, 5, Path(scratch))  # with the model, and one of the two folds
        write("early-stopped", "elm", 1, Path(scratch))
