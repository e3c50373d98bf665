"""Running the master's part alone, or at the head of the ranks that a launcher started."""

from collections.abc import Callable
from functools import partial
from typing import Any

from islands.errors import InputError
from islands.parallel import halting
from islands.parallel.executor import Executor
from islands.parallel.launcher import rank_and_size


def _outcome(part: Callable[[], Any]) -> Any:
    try:
        with halting.on_signals():  # again, since MPI may have put in handlers of its own
            return part()
    except InputError as error:
        return error
    except halting.Halt as halt:
        return KeyboardInterrupt(f"Stopped by {halt} before there was anything to save.")


def lead(master: Callable[[Executor], Any]) -> Any:
    """Rank 0 calls `master` while the others work for it. All return its value, or raise its InputError."""
    with halting.on_signals():
        if rank_and_size()[1] == 1:
            with Executor() as executor:
                outcome = _outcome(partial(master, executor))
        else:
            from islands.parallel.ranks import MpiExecutor
            from islands.parallel.transport import Transport

            transport = Transport()
            with transport.ending_all_on_error(), MpiExecutor(transport) as ranks:
                outcome = _outcome(ranks.serve if ranks.rank else partial(master, ranks))
                ranks.end(outcome)
    if isinstance(outcome, InputError | KeyboardInterrupt):
        raise outcome
    return outcome
