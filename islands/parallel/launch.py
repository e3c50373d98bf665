"""Running the master's part alone, or at the head of the ranks that a launcher started."""

from collections.abc import Callable
from typing import Any

from islands.errors import InputError, explaining_memory
from islands.parallel import halting
from islands.parallel.executor import Executor
from islands.parallel.launcher import rank_and_size


def _outcome(master: Callable[[Executor], Any], executor: Executor) -> tuple[Any, list[str]]:
    """The master's value or exception, and the signals that any rank has had."""
    try:
        with explaining_memory():
            value = master(executor)
    except InputError as error:
        value = error
    except halting.Halt as halt:
        value = KeyboardInterrupt(f"Stopped by {halt} before there was anything to save.")
    return value, halting.received.copy()


def lead(master: Callable[[Executor], Any], pass_on_signals: bool = False) -> Any:
    """Rank 0 calls `master` while the others work for it. All return its value, or raise its InputError."""
    with halting.on_signals():
        if rank_and_size()[1] == 1:
            with Executor() as executor:
                value, signals = _outcome(master, executor)
        else:
            from islands.parallel.ranks import MpiExecutor
            from islands.parallel.transport import Transport

            transport = Transport()
            # Signals again, since MPI may have put in handlers of its own.
            with transport.ending_all_on_error(), halting.on_signals(), MpiExecutor(transport) as ranks:
                value, signals = outcome = ranks.serve() if ranks.rank else _outcome(master, ranks)
                ranks.end(outcome)
        signals += halting.received  # those that came while the run ended
    if pass_on_signals:
        halting.pass_on(signals)
    if isinstance(value, InputError | KeyboardInterrupt):
        raise value
    return value
