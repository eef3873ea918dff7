"""`python -m recapkit._train JOB_FILE STEP`, where STEP is `prepare`, `convert` or the name of a training stage."""

import gc
import os
import sys
import traceback
from datetime import timedelta
from importlib import import_module
from pathlib import Path

from recapkit._errors import RecapkitError
from recapkit._train.events import emit
from recapkit._train.job import Job
from recapkit._train.parent import exit_with_parent


def run(job_file: str, step: str) -> None:
    if "WORLD_SIZE" in os.environ:
        from accelerate import PartialState

        from recapkit._train.hardware import has_only_cpus

        # Other machines must wait here until the first one has written the job file.
        PartialState(cpu=has_only_cpus(), timeout=timedelta(hours=6)).wait_for_everyone()
    job = Job.read(job_file)
    steps = import_module(f"recapkit._train.{job.task}.steps")
    if step == "prepare":
        import_module("recapkit._train.models").check_trainer_args(job)
    if step not in job.stages:
        getattr(steps, step)(job)
    elif not Path(job.stages[step].target).exists():
        steps.train(job, job.stages[step])


# Garbage collection takes a third of the libraries' import time. `run_trainer` restores the threshold.
gc.set_threshold(500_000)
exit_with_parent()
try:
    run(*sys.argv[1:])
except Exception as error:
    traceback.print_exc()
    emit("error", kind=type(error).__name__, message=str(error), is_ours=isinstance(error, RecapkitError))
    # A normal exit would block, waiting for the other processes.
    os._exit(1)
