"""Whether the swarm finds the front that enumeration gives, on a table's 16 best genes.

python benchmarks/swarm_exact.py --data FOLDER [--set KEY=VALUE]...
"""

from dataclasses import replace

from searching import last_state, reseeded, search_for
from swarm_common import ONE_SWARM, parse

from islands.methods.method import Search
from islands.methods.swarm.island import findings
from islands.search.subsets import unpack


def markers(search: Search) -> set[tuple[int, ...]]:
    state = last_state(search)
    return set(map(unpack, findings(search, list(filter(None, state.states)), state.front)["markers"]["features"]))


def main() -> None:
    tables, seeds, settings = parse(__doc__)
    job = ONE_SWARM | {"swarm.cut": 16, "select.enumerate": False, "budget.epochs": 1, "swarm.iterations": 150}
    for path in tables:
        search = search_for(path, job | settings)
        exact = markers(replace(search, exhaustive=True))
        seeded = (reseeded(search, seed) for seed in seeds)
        print(f"{path.name}: {sum(markers(one) == exact for one in seeded)} of {len(seeds)} find all {len(exact)}")


if __name__ == "__main__":
    main()
