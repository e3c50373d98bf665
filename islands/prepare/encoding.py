"""How raw features become scaled columns. It is learnt from training rows alone, and kept with the model."""

from typing import Any, NamedTuple

import numpy as np

# In place of a level. -1 is a category that training never saw, and further effects count down from EFFECT.
NUMERIC, MISSING, EFFECT = -2, -3, -4
LINEAR, LOG, ASINH = range(3)
LIMIT = 5.0  # standard deviations


def slots(codes: np.ndarray) -> np.ndarray:
    """Where categories are in a row of effects: first a missing one, then an unseen one, then the levels."""
    return np.nan_to_num(codes + 2).astype(np.intp)


class Encoding(NamedTuple):
    """One entry for each column: a number, 1 where the feature has a level or is missing, or its category's effect.

    That value x is cut to low..high, put on its curve, and then centred and scaled. With u = (x - origin) / unit,
    the curve LOG is unit * ln(u), where unit is 1 or -1, and ASINH is asinh(u).
    """

    feature: np.ndarray  # ascending
    level: np.ndarray
    low: np.ndarray  # so that one wild cell does not flatten the others
    high: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    curve: np.ndarray
    origin: np.ndarray
    unit: np.ndarray
    effects: np.ndarray  # None, or (parts, slots): part 0 is for new rows, and each other for some training rows

    @classmethod
    def filled(cls, feature: np.ndarray, **fields: Any) -> Encoding:
        """A field may be one value for all columns. Those left out describe a number that is not bent."""
        fields = {"level": NUMERIC, "curve": LINEAR, "origin": 0.0, "unit": 1.0, "effects": None} | fields
        return cls(feature, **{name: np.full(len(feature), field) for name, field in fields.items()})

    def stored(self) -> dict[str, Any]:
        """Plain arrays, for the result file."""
        effects = {str(column): self.effects[column][0] for column in np.flatnonzero(self.level <= EFFECT)}
        return self._asdict() | {"effects": effects}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Encoding:
        encoding = cls.filled(**{name: field for name, field in stored.items() if name != "effects"})
        for column, effects in stored.get("effects", {}).items():
            encoding.effects[int(column)] = effects[None]
        return encoding

    def of(self, features: np.ndarray) -> Encoding:
        """The encoding of a table that has only these features, which are ascending."""
        kept = np.isin(self.feature, features)
        return Encoding(np.searchsorted(features, self.feature[kept]), *(field[kept] for field in self[1:]))

    def cells(self, raw: np.ndarray, columns: np.ndarray, parts: np.ndarray | int = 0) -> np.ndarray:
        """Encode raw float64 cells, (columns, rows), overwriting them. A missing number becomes the training mean."""
        at, level = columns[:, None], self.level[columns]
        if (own := (level >= 0) | (level == MISSING)).any():
            raw[own] = np.where(level[own, None] == MISSING, np.isnan(raw[own]), raw[own] == level[own, None])
        for column in set(columns[level <= EFFECT].tolist()):
            own = columns == column
            raw[own] = self.effects[column][np.broadcast_to(parts, raw.shape)[own], slots(raw[own])]
        np.clip(raw, self.low[at], self.high[at], out=raw)
        if (own := self.curve[columns] == LOG).any():
            raw[own] = self.unit[at[own]] * np.log((raw[own] - self.origin[at[own]]) * self.unit[at[own]])
        if (own := self.curve[columns] == ASINH).any():
            raw[own] = np.arcsinh((raw[own] - self.origin[at[own]]) / self.unit[at[own]])
        raw -= self.centre[at]
        raw /= self.scale[at]
        scaled = np.clip(raw, -LIMIT, LIMIT, out=raw).astype(np.float32)
        np.copyto(scaled, 0, where=np.isnan(scaled))
        return scaled

    def pooled(self, values: np.ndarray, parts: np.ndarray | int = 0) -> np.ndarray:
        """Raw (rows, features) for rules, which cannot list hundreds of categories one by one.

        A category with effects gets the code EFFECT - k, where it raises outcome k most, or lowers the only one.
        """
        for feature in np.unique(self.feature[self.level <= EFFECT]):
            own, values = slots(values[:, feature]), values.copy()
            effects = [
                learnt[parts, own] for learnt in self.effects[(self.feature == feature) & (self.level <= EFFECT)]
            ]
            leanings = np.array(effects if len(effects) > 1 else [effects[0], -effects[0]])
            has_effect = leanings.any(axis=0)
            is_common = np.isin(own - 2, self.level[self.feature == feature]) | (own == 0)
            values[~is_common, feature] = np.where(has_effect, EFFECT - leanings.argmax(axis=0), -1)[~is_common]
        return values

    def __call__(self, values: np.ndarray, parts: np.ndarray | int = 0) -> np.ndarray:
        """Dense (rows, features) to (rows, columns). Training rows need their `parts`."""
        raw = values.T[self.feature].astype(float, copy=False)
        return self.cells(raw, np.arange(len(self.feature)), parts).T
