"""Whether the swarm finds the front that enumeration gives, on a table's 16 best genes.

python benchmarks/swarm_exact.py --data FOLDER [--set KEY=VALUE]...
"""

from islands.methods.berth import Task
from swarm_common import ONE_SWARM, parse, task_of

from islands.archipelago.loop import Voyage, sail
from islands.methods.swarm.island import findings
from islands.parallel.executor import Crew


def markers(task: Task) -> set[tuple[int, ...]]:
    *_, voyage = sail(task, Voyage(), Crew(1))
    return set(findings(task, [state for state in voyage.states if state], voyage.front)["markers"]["features"])


def main() -> None:
    tables, seeds, settings = parse(__doc__)
    job = ONE_SWARM | {"swarm.cut": 16, "select.enumerate": False, "budget.epochs": 1, "swarm.iterations": 150}
    for path in tables:
        task = task_of(path, job | settings)
        exact = markers(task._replace(exhaustive=True))
        seeded = (task._replace(settings=task.settings.model_copy(update={"seed": seed})) for seed in seeds)
        print(f"{path.name}: {sum(markers(one) == exact for one in seeded)} of {len(seeds)} find all {len(exact)}")


if __name__ == "__main__":
    main()
