"""A result, as DataFrames."""

import json
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from islands.errors import InputError
from islands.io.reading import Reading
from islands.prepare.encoding import EFFECT, MISSING, NUMERIC, Encoding
from islands.results.file import Tree, column_names, unragged
from islands.targets.scores import confusion

if TYPE_CHECKING:
    from islands.models.predictor import Predictor


class Tables:
    """A run, finished or not. Fold 0 is the search on all rows. A table that the run has not reached is empty."""

    def __init__(self, tree: Tree, path: Path, trust: bool = False) -> None:
        self._tree, self.path, self._trust = tree, path, trust
        data = tree["data"]
        self.status: str = tree["status"]
        self.job: dict[str, Any] = json.loads(tree["job"])
        self.seconds: float = tree["seconds"]
        self.elapsed: float = tree["elapsed"]
        used, offered = tree["cpu_seconds"], tree["core_seconds"]
        self.core_use: float | None = min(used / offered, 1.0) if offered else None  # format 1 did not record it
        self.progress: float = tree["progress"]
        self.evaluations: float = tree["evaluations"]
        self.stability: float = tree["stability"]
        self.p_value: float = tree["p_value"]
        self.model: str | None = tree["model"]["model"] if "model" in tree else None  # the kind that was fitted
        self.estimator: str | None = self.job.get("estimator", {}).get("class")  # the user's own, by name
        self.exact = bool(tree["searches"]["exact"][0])
        self.digest: str = data["digest"]
        self.task: str = data["task"]
        self.target: str = data["target"]
        self.time: str | None = data["time"] or None  # the column of follow-up times
        self.horizons: list[float] = data["horizons"].tolist()  # the times at which survival is reported
        self.quartiles: list[float] = data["quartiles"].tolist()  # of the numbers or times, from the least to the most
        self.covariates: list[str] = tree["features"]["name"][data["covariates"]].tolist()
        self.shape: tuple[int, int] = (data["samples"], data["features"])
        counts = dict(zip(data["classes"], data["class_counts"].tolist(), strict=True))
        self.classes: dict[str, int] = {} if self.time else counts
        self.events: int | None = counts["event"] if self.time else None
        self.positive: str = data["classes"][data["positive"]] if self.classes else ""
        self.notes: list[str] = data["notes"].tolist()
        self.selected: list[str] = tree["features"]["name"][tree["selected"]["feature"]].tolist()
        self.is_log = bool(tree.get("model", {}).get("is_log"))  # whether the log of a skewed target was fitted
        # Whether the model says the same of every row. Without features, it may still have covariates.
        self.is_blind = not (self.inputs and ("model" not in tree or tree["model"]["slope"] > 0))
        self.beats_chance = bool(self.selected) and not self.is_blind
        self.cost = float(tree["front"]["cost"][tree["front"]["chosen"]].sum())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.path}: {self.status}, {len(self.selected)} of {self.shape[1]} features>"

    def _frame(self, name: str, parent: Tree | None = None) -> pd.DataFrame:
        names, columns = self._tree["features"]["name"], {}
        classes = ("label", "prediction") if self.task == "classification" else ()
        for key, column in (parent or self._tree).get(name, {}).items():
            if isinstance(column, dict):
                columns[key] = [names[subset].tolist() for subset in unragged(column)]
            elif column.ndim == 2:
                columns |= {f"{key}_{label}": part for label, part in zip(self.classes, column.T, strict=True)}
            else:
                columns[key] = self._tree["data"]["classes"][column] if key in classes else column
        return pd.DataFrame(columns)

    @property
    def inputs(self) -> list[str]:
        """The columns that the model takes: the selected features and the covariates, in the table's order."""
        features = np.union1d(self._tree["selected"]["feature"], self._tree["data"]["covariates"]).astype(int)
        together = self._tree["together"]
        columns = np.union1d(features, together["column"][np.isin(together["feature"], features)])
        return column_names(self._tree)[columns].tolist()

    @property
    def together(self) -> dict[str, list[str]]:
        """The columns of each feature in `data.together`."""
        together, columns = self._tree["together"], dict[str, list[str]]()
        for owner, name in zip(self._tree["features"]["name"][together["feature"]], together["name"], strict=True):
            columns.setdefault(owner, []).append(name)
        return columns

    @property
    def front(self) -> pd.DataFrame:
        """The best subset at each size or cost. Its loss is the search's own, and no estimate for new rows."""
        return self._frame("front")

    @property
    def is_priced(self) -> bool:
        """Whether the front goes by cost, not by size. A referee may set prices of its own."""
        return bool(self.job["data"]["costs"] or any(self.front["cost"] != self.front["size"]))

    @property
    def upgrades(self) -> pd.DataFrame:
        """Each step along the front: what it adds and drops, and the search loss that each unit of cost saves."""
        front = self.front
        steps = list(pairwise(front["features"]))
        table = front[["size", "cost", "loss"]].assign(extra_cost=front["cost"].diff()).iloc[1:]
        return table.assign(
            saved_per_unit=-front["loss"].diff().iloc[1:] / table["extra_cost"],
            adds=[[name for name in after if name not in before] for before, after in steps],
            drops=[[name for name in before if name not in after] for before, after in steps],
        )

    @property
    def features(self) -> pd.DataFrame:
        """Every feature's relevance, the share of the folds that chose it, and its importance in those."""
        together = self._tree["together"]
        return self._frame("features").drop(index=np.setdiff1d(together["column"], together["feature"]))

    @property
    def chosen(self) -> pd.DataFrame:
        """The selected features with their figures and stand-ins, the most important first."""
        table = self._frame("selected").join(self.features, on="feature")
        table = table[["name", "frequency", "importance", "relevance", "stand_ins", *["q_value"] * bool(self.scan)]]
        return table.sort_values(["importance", "relevance"], ascending=False, ignore_index=True)

    @property
    def q_values(self) -> dict[str, float]:
        """The least false discovery rate at which each feature counts as real, the surest first."""
        table = self.features.dropna(subset="q_value").sort_values("q_value", kind="stable")
        return dict(zip(table["name"], table["q_value"].tolist(), strict=True))

    @property
    def interactions(self) -> pd.DataFrame:
        """Pairs and triples whose product matters. Each p-value allows for the number of products scanned."""
        return self._frame("interactions")

    @property
    def scan(self) -> dict[str, Any]:
        """The `pair_share` that the scan for interactions covered, and the `full_effort` that would cover all."""
        return self._tree["scan"]

    @property
    def left_out(self) -> pd.DataFrame:
        """The features that most folds chose, but that the answer lacks."""
        table = self.features
        table = table[(table["frequency"] > 0.5) & ~table["name"].isin(self.selected) & (len(self.folds) > 1)]
        return table.sort_values(["frequency", "importance"], ascending=False, ignore_index=True)

    @property
    def sizes(self) -> pd.DataFrame:
        return self._frame("sizes")

    @property
    def terms(self) -> pd.DataFrame:
        """A linear model's equation in the table's units. It was estimated after selection."""
        if (terms := self._frame("terms")).empty:
            return terms
        per_sd, ratio = terms["coefficient"] * terms.pop("scale"), "hazard_ratio" if self.time else "odds_ratio"
        if self.task == "regression":
            return terms.assign(effect_per_sd=per_sd)
        with np.errstate(over="ignore"):
            terms[ratio] = np.exp(terms["coefficient"].where(terms["feature"] != ""))
            terms[f"{ratio}_per_sd"] = np.exp(per_sd)
        return terms

    @property
    def units(self) -> list[str]:
        """Sentences on the terms that are not in the table's own units."""
        return list(self._tree.get("units", []))

    @property
    def thresholds(self) -> dict[str, float]:
        """Most models predict the class whose probability is the largest multiple of its threshold."""
        if not self.classes:
            return {}
        odds = np.exp(self._tree["model"]["thresholds"] - self._tree["model"]["thresholds"].max())
        return dict(zip(self.classes, (odds / odds.sum()).tolist(), strict=True))

    @property
    def estimates(self) -> pd.DataFrame:
        """Each held-out figure of `islands` and of the baselines, with its 95% interval and the folds' spread."""
        return self._frame("estimates")

    @property
    def gains(self) -> pd.DataFrame:
        """How much better each held-out figure is than with the covariates alone, with a 95% interval."""
        return self._frame("gains")

    @property
    def permutations(self) -> dict[str, Any]:
        """How far the model lowers a held-out row's loss: as `observed`, and each permutation's `gain`."""
        return self._tree.get("permutations", {})

    @property
    def scores(self) -> pd.DataFrame:
        """The held-out figures in each fold."""
        return self._frame("scores")

    @property
    def folds(self) -> pd.DataFrame:
        """What each outer fold chose."""
        return self._frame("folds")

    @property
    def predictions(self) -> pd.DataFrame:
        """Each row's prediction from the fold that held it out."""
        return self._frame("predictions")

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts of held-out predictions, over all repeats. Rows are true classes, and columns predicted ones."""
        if (held_out := self._tree.get("predictions")) is None or not self.classes:
            return pd.DataFrame()
        counts = confusion(held_out["label"], held_out["prediction"], len(self.classes))
        return pd.DataFrame(counts, pd.Index(self.classes, name="label"), pd.Index(self.classes, name="prediction"))

    @property
    def class_means(self) -> pd.DataFrame:
        """Each class's mean of the chosen features, as the model scales them. A text feature has a row a category."""
        if (model := self._tree.get("model")) is None or not self.classes:
            return pd.DataFrame()
        levels, special = self._levels(), {NUMERIC: "", MISSING: "(missing)"}
        rows = [
            (
                self.inputs[place],
                levels[place][level] if level >= 0 else special.get(level, f"(effect {EFFECT - level + 1})"),
            )
            for place, level in zip(model["encoding"]["feature"], model["encoding"]["level"], strict=True)
        ]
        index = pd.MultiIndex.from_tuples(rows, names=["feature", "category"])
        return pd.DataFrame(model["class_means"], index, list(self.classes))

    @property
    def islands(self) -> pd.DataFrame:
        """Each island's settings, and the subsets that it scored."""
        return self._frame("islands")

    @property
    def history(self) -> pd.DataFrame:
        """Each island's every epoch."""
        return self._frame("history")

    @property
    def migrations(self) -> pd.DataFrame:
        """The elites sent along each route in each epoch, and how many of them were admitted."""
        return self._frame("migrations")

    @property
    def searches(self) -> pd.DataFrame:
        """How far each fold's search has got."""
        return self._frame("searches").rename_axis("fold")

    @property
    def starts(self) -> pd.DataFrame:
        """The time, ranks, CPU and library versions of the first start and of each resumption."""
        return self._frame("starts")

    @property
    def findings(self) -> dict[str, pd.DataFrame]:
        """The island kinds' own tables, by name."""
        return {name: self._frame(name, self._tree["findings"]) for name in self._tree["findings"]}

    def figures(self, method: str = "islands", column: str = "value") -> dict[str, float]:
        """One method's held-out figures, or their `spread`."""
        rows = self.estimates.to_dict("records")
        return {row["metric"]: row[column] for row in rows if row["method"] == method}

    @property
    def holdout(self) -> dict[str, float]:
        return self.figures()

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% interval of each figure in `holdout`. A file of format 1 has none."""
        lows, highs = self.figures(column="low"), self.figures(column="high")
        return {} if np.isnan(list(lows.values())).all() else {name: (lows[name], highs[name]) for name in lows}

    @property
    def baselines(self) -> dict[str, dict[str, float]]:
        methods = dict.fromkeys(self.estimates.get("method", []))
        return {method: self.figures(method) for method in methods if method != "islands"}

    def _levels(self) -> dict[int, list[str]]:
        owners, texts = (self._tree["model"]["levels"][name] for name in ("feature", "text"))
        return {int(place): texts[owners == place].tolist() for place in np.unique(owners)}

    @property
    def has_model(self) -> bool:
        return "model" in self._tree

    @property
    def predictor(self) -> Predictor:
        from islands.models.fitted import Fitted
        from islands.models.predictor import Predictor
        from islands.models.profile import Profile

        if (model := self._tree.get("model")) is None:
            raise InputError(
                f"{self.path} has no model yet, as its first search is not over. Let it run, or resume it."
            )
        encoding, reading = Encoding.restored(model["encoding"]), Reading.restored(model["reading"])
        profile = Profile(model["class_means"], self.shape[0], model.get("class_variances"))
        fitted = Fitted.restored(model, self.task)
        if fitted.model == "estimator":
            from islands.models.estimator.storage import unpacked

            fitted = replace(fitted, arrays=unpacked(fitted.arrays, self._trust))
        return Predictor(self.inputs, self._levels(), encoding, fitted, reading, profile)
