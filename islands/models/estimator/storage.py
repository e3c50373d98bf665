"""A fitted estimator as bytes in the skops format, which lists the types that it holds before any is loaded."""

from typing import Any

import numpy as np
from skops import io

from islands.errors import InputError
from islands.models.estimator.model import running
from islands.models.training import Arrays

_HARMLESS = ["numpy.dtype"]  # besides the types that skops trusts by itself


def packed(arrays: dict[str, Any]) -> Arrays:
    with running(arrays["estimator"], "be stored"):
        return {"skops": np.frombuffer(io.dumps(arrays), np.uint8)}


def unpacked(arrays: Arrays, trust: bool) -> dict[str, Any]:
    content = arrays["skops"].tobytes()
    try:
        types = io.get_untrusted_types(data=content)
        if trust or not (unknown := sorted(set(types) - set(_HARMLESS))):
            return io.loads(content, trusted=types)
    except Exception as error:
        raise InputError(
            f"The result's estimator cannot be loaded: {error!r:.300}. Use the libraries that it was fitted with."
        ) from error
    raise InputError(
        f"The result's estimator holds {unknown!r:.600}, and a forged file could do harm through these. "
        "If you trust where the file came from, add --trust, or in Python give load() trust=True."
    )
