"""Calls on threads of their own, whose requests are answered together.

A round is held when every call has either asked or ended. So what is answered together never depends on timing.
"""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any

Serve = Callable[[list[Any]], list[Any]]

_NOTHING = object()
_seat = threading.local()


def ask(serve: Serve, request: Any) -> Any:
    """The answer: from the next round within `together`, and otherwise at once."""
    return _seat.ask(request) if hasattr(_seat, "ask") else serve([request])[0]


def together(serve: Serve, calls: list[Callable[[], Any]], threads: int) -> list[Any]:
    """Each call's value. At most `threads` of them compute at a time, and `serve` runs on the caller's thread."""
    inbox: SimpleQueue[tuple[int, Any]] = SimpleQueue()
    replies: list[SimpleQueue[Any]] = [SimpleQueue() for _ in calls]
    cores = threading.Semaphore(threads)

    def wait(place: int, request: Any) -> Any:
        cores.release()
        inbox.put((place, request))
        answer = replies[place].get()
        cores.acquire()
        if answer is _NOTHING:
            raise CancelledError
        return answer

    def attend(place: int) -> Any:
        _seat.ask = partial(wait, place)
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
                for place, answer in zip(asking, serve([heard[place] for place in asking]), strict=True):
                    replies[place].put(answer)
                running = len(asking)
        finally:
            for reply in replies:  # after an error or Ctrl-C here, no call is left waiting
                reply.put(_NOTHING)
    return [future.result() for future in futures]
