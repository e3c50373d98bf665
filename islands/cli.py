"""The command line. Each command imports what it needs, since start-up is paid on every rank."""

import argparse
import atexit
import contextlib
import gc
import io
import json
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from islands import __version__
from islands.errors import InputError, explaining_memory
from islands.parallel import halting
from islands.parallel.launcher import rank_and_size

if TYPE_CHECKING:
    from islands.parallel.executor import Executor
    from islands.settings import Settings

DONE, BAD_INPUT, STOPPED, INTERRUPTED = 0, 2, 3, 1
DEMO = "example:breast_cancer"


def _tell(stream: TextIO, *lines: str) -> None:
    """A closed pipe or a full disk loses the text, and changes neither what follows nor the exit status."""
    try:
        stream.writelines(f"{line}\n" for line in lines)
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _job(args: argparse.Namespace, source: str) -> Settings:
    from islands.job.schema import make_job, parse_assignment

    flags = {"data.target": args.target, "data.labels": args.labels, "seed": getattr(args, "seed", None)}
    flags["data.time"] = getattr(args, "follow_up", None)  # submit's --time is SLURM's
    given = {key: value for key, value in flags.items() if value is not None}
    return make_job(source, dict(map(parse_assignment, args.set)), given)


def _run(args: argparse.Namespace) -> int:
    if rank_and_size()[1] != 1:  # a signal that comes while MPI shuts down must not spoil the exit status
        for number in halting.SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    from islands.parallel.launch import lead

    def master(executor: Executor) -> int:
        job = _job(args, args.source)
        from islands.driver import conduct
        from islands.results.summary import as_text

        result = conduct(job, executor, out=args.out, resume=args.resume, overwrite=args.overwrite, quiet=args.quiet)
        _tell(sys.stdout, as_text(result))
        if result.status == "finished":
            return DONE
        if args.requeue is not None and halting.received[:1] == [halting.WARNING]:
            from islands.parallel.slurm import requeue

            _tell(sys.stderr, requeue(args.requeue))
        return STOPPED

    if args.requeue is not None and not args.resume:
        raise InputError("--requeue needs --resume and --out, so that the job goes on where it stopped.")
    return lead(master)


def _submit(args: argparse.Namespace) -> int:
    from dataclasses import fields

    from islands.submit import Request, submit

    named = [("target", args.target), ("labels", args.labels), *(("set", text) for text in args.set)]
    args.options = [f"--{name}={value}" for name, value in named if value is not None]
    request = Request(**{field.name: getattr(args, field.name) for field in fields(Request)})
    print(submit(request, lambda source: _job(args, source), args.print))
    return DONE


def _inspect(args: argparse.Namespace) -> int:
    from islands.io.describe import describe, describe_text
    from islands.io.read import read_whole_table

    table = read_whole_table(data := _job(args, args.source).data)
    print(json.dumps(describe(table), indent=2) if args.json else describe_text(table, data))
    return DONE


def _show(args: argparse.Namespace) -> int:
    from islands.results import summary
    from islands.results.result import load

    print((summary.as_json if args.json else summary.as_text)(load(args.result)))
    return DONE


def _predict(args: argparse.Namespace) -> int:
    from islands.job.schema import parse_assignment
    from islands.results.commands import predict

    settings = dict(map(parse_assignment, args.set))
    predict(args.result, args.data, args.labels, args.target, settings, args.at, args.trust, args.out, args.overwrite)
    return DONE


def _report(args: argparse.Namespace) -> int:
    from islands.results.commands import report

    report(args.result, args.out, args.overwrite)
    return DONE


def _export(args: argparse.Namespace) -> int:
    from islands.results.commands import export

    export(args.result, args.form, args.out, args.overwrite)
    return DONE


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _add_slurm_options(submit: argparse.ArgumentParser) -> None:
    add = submit.add_argument
    add("sources", metavar="JOB.yaml|DATA", nargs="+", help="several make an array")
    add("--seeds", "--seed", metavar="LIST", help="one run for each seed, as an array: 0-9 or 1,5,7")
    add("--out", metavar="PATH", type=Path, help="FILE.h5, or a folder (default: a fresh one under results/)")
    add("--resume", action="store_true", help="go on with the runs in --out")
    add("--print", "--dry-run", action="store_true", help="print the batch script, and submit nothing")
    add("--nodes", metavar="N", type=_count)
    add("--tasks", metavar="N", type=_count, help="ranks in all (default: 16 for each node)")
    add("--cpus-per-task", metavar="N", type=_count, help="cores, and so threads, for each rank")
    add("--time", metavar="H:MM:SS", help="the time limit of each start")
    add("--partition", metavar="NAME")
    add("--account", metavar="NAME")
    add("--sbatch", metavar="OPTION", action="append", default=[], help="any further option: --sbatch=--mem=8G")
    add("--launcher", metavar="COMMAND", help="such as 'srun --mpi=pmix' (default: mpirun)")
    add("--requeues", metavar="N", type=int, default=10, help="restarts at the time limit (default: at most 10)")
    add("--warning", metavar="SECONDS", type=_count, help="save so long before the limit (default: up to 120)")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="islands",
        description="Choose a small set of features from a labelled table. With no command, run the demo.",
    )
    parser.add_argument("--version", action="version", version=f"islands {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, action: Any, text: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text, parents=parents)
        sub.set_defaults(action=action)
        return sub

    source, job, result, as_json, out = (argparse.ArgumentParser(add_help=False) for _ in range(5))
    source.add_argument("source", metavar="JOB.yaml|DATA", help="a job file, or a table")
    source.add_argument("--time", dest="follow_up", metavar="NAME", help="survival: the column of follow-up times")
    job.add_argument("--target", metavar="NAME", help="the column to predict (default: the last)")
    job.add_argument("--labels", metavar="FILE", help="a CLS file or sample sheet that holds the labels")
    job.add_argument("--set", metavar="KEY=VALUE", action="append", default=[], help="a job key: select.size=10")
    result.add_argument("result", metavar="RESULT.h5", type=Path)
    as_json.add_argument("--json", action="store_true", help="print JSON, for scripts")
    out.add_argument("--out", metavar="FILE", type=Path, help="where to write")
    out.add_argument("--overwrite", action="store_true", help="replace the file in --out")

    run = command("run", _run, "choose features, and estimate how they do on new rows", source, job, out)
    run.add_argument("--seed", metavar="N", help="the same seed gives the same result (default: 0)")
    run.add_argument("--resume", action="store_true", help="go on with the run in --out, if there is one")
    run.add_argument("--quiet", action="store_true", help="show no progress")
    run.add_argument("--requeue", metavar="N", type=int, help="on SIGUSR1, requeue the SLURM job, up to N times")
    command("inspect", _inspect, "show how a table is understood", source, job, as_json)
    command("show", _show, "print a result's summary", result, as_json)
    predict = command("predict", _predict, "apply a result's model to new rows", result, out)
    predict.add_argument("data", metavar="DATA", type=Path, help="a table with the chosen features")
    predict.add_argument("--labels", metavar="FILE", type=Path, help="the new rows' labels, to score the predictions")
    predict.add_argument("--target", metavar="NAME", help="the column of those labels (default: as in training)")
    predict.add_argument("--set", metavar="KEY=VALUE", action="append", default=[], help="such as data.encoding=cp1252")
    predict.add_argument("--at", metavar="TIME", type=float, nargs="+", help="survival: the times to give chances for")
    predict.add_argument("--trust", action="store_true", help="load whatever the result's own estimator holds")
    command("report", _report, "write a result as one HTML page", result, out)
    export = command("export", _export, "write the chosen features, or the model", result, out)
    export.add_argument(
        "--as", dest="form", choices=["csv", "equation", "terms", "rules", "assembly", "c"], required=True
    )
    _add_slurm_options(command("submit", _submit, "check a job and its data, and queue it with SLURM", job))
    return parser


def _dispatch(argv: list[str], is_master: bool) -> int:
    try:
        args = _parser().parse_args(argv or ["run", DEMO])
        with explaining_memory():
            return args.action(args) if is_master or args.action is _run else DONE
    except SystemExit as exit_:
        return int(exit_.code or 0)
    except InputError as error:
        _tell(sys.stderr, f"islands: {error}")
        return BAD_INPUT
    except KeyboardInterrupt as interrupt:
        _tell(sys.stderr, f"islands: {str(interrupt) or 'Interrupted.'}")
        return INTERRUPTED
    except BrokenPipeError:  # as in `islands show result.h5 | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    finally:
        _tell(sys.stderr)  # progress that could not be written would fail again at exit


def main(argv: list[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # spares each rank a pool of threads that it would never use
    gc.set_threshold(100_000)  # imports make many objects that live to the end, and need not be walked
    argv = sys.argv[1:] if argv is None else argv
    if rank_and_size()[0] == 0:
        status = _dispatch(argv, True)
        if status == DONE:  # after an error, garbage may hold an HDF5 file, which would crash the exit if it were left
            atexit.register(gc.freeze)
        return status
    # Only rank 0 speaks, and sets the exit status: a launcher might kill it mid-message for another rank's failure.
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        _dispatch(argv, False)
    atexit.register(gc.freeze)
    return DONE
