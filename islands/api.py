"""`islands run`, from Python."""

from collections.abc import Mapping
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from islands.job.schema import make_job
from islands.parallel.executor import Executor
from islands.parallel.launch import lead

if TYPE_CHECKING:
    import pandas as pd

    from islands.results.result import Result


def run(
    source: "str | Path | Mapping[str, Any] | pd.DataFrame",
    *,
    target: str | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> "Result":
    """Run a whole study, write its result file, and return the result.

    `source` is a table's path, a job file's path, a job as a mapping, or a frame (pandas, polars or Arrow) that
    includes the target.
    `settings` overrides job keys, as in {"select.size": 10}. Under mpirun every rank must make the same call: the
    ranks share the work, and each gets the result. Bad input raises InputError. On Ctrl-C or SIGTERM the run saves,
    and the signal then does what it would have done.
    """

    def master(executor: Executor) -> "Result":
        from islands.driver import conduct
        from islands.io.frames import source_of
        from islands.io.read import table_in_source
        from islands.io.small_classes import learnable

        is_path, is_job = isinstance(source, str | Path), isinstance(source, Mapping)
        named = {key: value for key, value in {"data.target": target, "seed": seed}.items() if value is not None}
        job = make_job(source if is_path or is_job else None, settings or {}, named)  # type: ignore[arg-type]
        table = None if is_path or is_job else learnable(table_in_source(source_of(source), job.data), job.data)
        path = Path(expanduser(out)) if out else None
        return conduct(job, executor, table=table, out=path, resume=resume, overwrite=overwrite, quiet=quiet)

    return lead(master, pass_on_signals=True)
