"""Gathering many islands' requests into one batch for a GPU.

Each call runs on a thread of its own. A round is served when every call has either asked or ended, so what shares a
batch never depends on timing.
"""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any

Serve = Callable[[list[Any]], list[Any]]

_MOST_CALLS = 256  # in one round, since each needs a thread
_NOTHING = object()
_caller = threading.local()


def ask(serve: Serve, request: Any) -> Any:
    """The answer: from the next round within `in_rounds`, whose calls must all name one `serve`, or else at once."""
    return _caller.ask(serve, request) if hasattr(_caller, "ask") else serve([request])[0]


def in_rounds(calls: list[Callable[[], Any]], threads: int) -> list[Any]:
    """Each call's value. At most `threads` of them compute at a time, and requests are served on this thread."""
    if len(calls) > _MOST_CALLS:
        return in_rounds(calls[:_MOST_CALLS], threads) + in_rounds(calls[_MOST_CALLS:], threads)
    inbox: SimpleQueue[tuple[int, Any]] = SimpleQueue()
    replies: list[SimpleQueue[Any]] = [SimpleQueue() for _ in calls]
    cores = threading.Semaphore(threads)

    def wait(place: int, serve: Serve, request: Any) -> Any:
        cores.release()
        inbox.put((place, (serve, request)))
        answer = replies[place].get()
        cores.acquire()
        if answer is _NOTHING:
            raise CancelledError
        return answer

    def attend(place: int) -> Any:
        _caller.ask = partial(wait, place)
        try:
            with cores:
                return calls[place]()
        finally:
            inbox.put((place, _NOTHING))

    with ThreadPoolExecutor(len(calls)) as pool:
        try:
            futures, running = [pool.submit(attend, place) for place in range(len(calls))], len(calls)
            while running:
                heard = dict(inbox.get() for _ in range(running))
                asking = [place for place in sorted(heard) if heard[place] is not _NOTHING]
                answers = heard[asking[0]][0]([heard[place][1] for place in asking]) if asking else []
                for place, answer in zip(asking, answers, strict=True):
                    replies[place].put(answer)
                running = len(asking)
        finally:
            for reply in replies:  # after an error here, no call is left waiting
                reply.put(_NOTHING)
    return [future.result() for future in futures]
