"""What the summary and the report say of which features are real, and of interactions."""

import math

from islands.io.spelling import counted
from islands.results.tables import Tables
from islands.results.text import listed

_USUAL_RATE = 0.1
_MOST_INTERACTIONS = 5


def q_text(q: float) -> str:
    """The far tail of the tests is only approximate."""
    return "<0.001" if q < 0.001 else f"{q:.3f}" if q < 0.1 else f"{q:.2f}"


def shown_q_values(result: Tables) -> dict[str, float]:
    """Those of the chosen features, and all below one half."""
    chosen = set(result.selected)
    return {name: q for name, q in result.q_values.items() if q < 0.5 or name in chosen}


def sentences(result: Tables) -> list[str]:
    if not result.scan:
        return []
    rate = result.job["select"]["fdr"] or _USUAL_RATE
    real, chosen = [name for name, q in result.q_values.items() if q <= rate], set(result.selected)
    others = [name for name in real if name not in chosen and result.beats_chance]
    lines = [
        f"Real at a false discovery rate of {100 * rate:g}%: {counted(len(real), 'feature')}"
        + (f", with {len(others):,} that the answer lacks: {listed(others, 5)}." if others else ".")
    ]
    if real and not result.beats_chance:
        lines[0] += " Even so, they did not predict held-out rows."
    if together := [" x ".join(names) for names in result.interactions["features"] if result.beats_chance]:
        lines.append(f"Interactions: {listed(together, _MOST_INTERACTIONS)}.")
    if (share := result.scan["pair_share"]) < 1:
        lines.append(
            f"The scan for interactions covered {min(100 * share, 99):.2g}% of the pairs. "
            f"For all of them, set budget.effort to {math.ceil(result.scan['full_effort'])}."
        )
    return lines
