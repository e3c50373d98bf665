"""Running the master's part alone, or at the head of the ranks that a launcher started."""

from collections.abc import Callable
from typing import Any

from islands.errors import InputError
from islands.parallel import halting
from islands.parallel.executor import Crew
from islands.parallel.launcher import rank_and_size


def _outcome(master: Callable[[Crew], Any], crew: Crew) -> Any:
    try:
        with halting.on_signals():  # again, since MPI may have put in handlers of its own
            return crew.serve() if crew.rank else master(crew)  # type: ignore[attr-defined]
    except InputError as error:
        return error
    except halting.Halt as halt:
        return KeyboardInterrupt(f"Stopped by {halt} before there was anything to save.")


def lead(master: Callable[[Crew], Any]) -> Any:
    """Rank 0 calls `master` while the others work for it. All return its value, or raise its InputError."""
    with halting.on_signals():
        if rank_and_size()[1] == 1:
            outcome = _outcome(master, Crew())
        else:
            from islands.parallel.transport import MpiCrew

            crew = MpiCrew()
            with crew.ending_all_on_error():
                outcome = _outcome(master, crew)
                crew.disband(outcome)
    if isinstance(outcome, InputError | KeyboardInterrupt):
        raise outcome
    return outcome
