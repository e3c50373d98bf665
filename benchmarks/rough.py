"""The time of one dependency beside scikit-rough's, and the shortest reducts that the search finds.

pip install --no-deps scikit-rough attrs docstring_parser more_itertools  (it asks for NumPy 1, but runs on 2)
python benchmarks/rough.py --data FOLDER speed|reducts
"""

import argparse
import time
import timeit
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from searching import answer, search_for, search_in

from islands.io.read import read_table
from islands.job.schema import make_job, parse_assignment
from islands.methods.coevolution.counting import score
from islands.methods.coevolution.decisions import attributes_of, decisions_of
from islands.study.plan import new_study

SETS = ("mushroom", "zoo", "lymphography", "tic-tac-toe", "vot", "soybean-large", "chess", "splice")
ROUGH = {"islands.kinds": ["coevolution"], "referee": "rough", "select.enumerate": False, "threads": 1}


def speed(folder: Path, overrides: dict) -> None:
    from skrough.rough import get_gamma_value

    for name, size in (("mushroom", 5), ("splice", 10)):
        search = search_for(folder / f"{name}.csv.gz", ROUGH, overrides)
        table, random = decisions_of(search), np.random.default_rng(0)
        x, rows = np.asfortranarray(table.codes.T, np.int64), len(table.labels)  # the layout that suits it best
        theirs, seconds = partial(get_gamma_value, x, table.arity, table.labels.astype(int), table.classes), []
        for _ in range(30):
            subset = np.sort(random.choice(attributes_of(search), size, replace=False))
            calls = partial(score, table, subset[None], rows), partial(theirs, table.place[subset].astype(int))
            np.testing.assert_allclose(1 - calls[0]()[0, 0] / rows, calls[1](), atol=1e-12)
            seconds.append([min(timeit.repeat(call, timer=time.process_time, number=5)) / 5 for call in calls])
        own, peer = 1e6 * np.mean(seconds, axis=0)
        print(f"{name}, {size} attributes: {own:.1f} us, scikit-rough {peer:.0f} us, {peer / own:.1f} times as fast")


def reducts(folder: Path, overrides: dict) -> None:
    for name in SETS:
        job = make_job(folder / f"{name}.csv.gz", ROUGH, overrides)
        table, started = read_table(job.data), time.process_time()
        points = [answer(search_in(new_study(table, job.model_copy(update={"seed": seed})))) for seed in range(10)]
        sizes = Counter(len(point.subset) if point.loss == 0 else "none" for point in points)
        print(f"{name}: seeds by size {dict(sizes)}, {(time.process_time() - started) / 10:.2f} CPU s each", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz files")
    parser.add_argument("--set", metavar="KEY=VALUE", action="append", default=[], help="a job key")
    parser.add_argument("what", choices=["speed", "reducts"])
    arguments = parser.parse_args()
    {"speed": speed, "reducts": reducts}[arguments.what](arguments.data, dict(map(parse_assignment, arguments.set)))
