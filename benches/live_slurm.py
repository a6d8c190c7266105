"""`slurm advise` and `slurm eta` on a long queue. Scripts stand in for Slurm's commands, and cost almost nothing."""

import os
import resource
import subprocess
import time
from pathlib import Path

from slurm_sites import write_large_site
from timing import PRODUCT, Figures, Word

STAND_IN = r"""#!/bin/sh
case "${0##*/} $*" in
"scontrol ") cat >/dev/null ;;
scontrol*) eval cat "\${$#}" ;;
squeue*) sed "s/;/$(echo "$*" | sed 's/.*JobID:\([^,]*\),.*/\1/')/g" queue ;;
"sacct --helpformat") echo JobID ;;
*) cat "${0##*/}.txt" ;;
esac
"""
CONFIG = """PriorityType = priority/multifactor
PriorityWeightFairShare = 10000
PriorityWeightAge = 5000
SelectTypeParameters = CR_CORE_MEMORY
DefMemPerCPU = 2000
SchedulerParameters = bf_window=2880,time_min_as_soft_limit
SLURM_VERSION = 24.11.5
"""
PAST_JOBS = 15_000


def date(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def write_cluster(folder: Path, waiting: int) -> None:
    """The large site some days in, with this many of its later jobs already waiting."""
    write_large_site(folder, 45, seed=1)
    jobs = [row.split("|") for row in (folder / "jobs.sacct").read_text().splitlines()[1:]]
    now = int(jobs[PAST_JOBS][5])
    history, queue = ["JobID|JobName|User|Account|Partition|Submit|Start|End|Elapsed|TimelimitRaw|AllocTRES\n"], []
    for place, (job, name, user, account, partition, submit, run, minutes, tres) in enumerate(
        jobs[: PAST_JOBS + waiting]
    ):
        start = int(submit) + 90
        if place < PAST_JOBS and start + int(run) <= now:
            elapsed = f"{int(run) // 3600}:{int(run) // 60 % 60}:{int(run) % 60}"
            cells = [
                job,
                name,
                user,
                account,
                partition,
                submit,
                str(start),
                str(start + int(run)),
                elapsed,
                minutes,
                tres,
            ]
            history.append("|".join(cells) + "\n")
            continue
        cpus, nodes = (item.split("=")[1] for item in tres.split(",")[:2])
        came, state = (date(int(submit)), "RUNNING") if place < PAST_JOBS else (date(now - 60), "PENDING")
        cells = [
            job,
            job,
            state,
            "Priority",
            user,
            account,
            "normal",
            partition,
            name,
            cpus,
            nodes,
            "1",
            tres,
            minutes,
            "0:00",
        ]
        queue.append(";".join([*cells, came, came, came, "", "", str(1 + int(user[1:])), "N/A", "N/A", "OK", "", "\n"]))
    files = {
        "config": CONFIG,
        "nodes": "NodeName=c[1-4800] CPUTot=64 RealMemory=256000\n"
        "NodeName=g[1-200] CPUTot=64 RealMemory=512000 Gres=gpu:4\n",
        "partitions": "PartitionName=cpu Nodes=c[1-4800]\nPartitionName=gpu Nodes=g[1-200]\n",
        "queue": "".join(queue),
        "sprio.txt": "".join(f"{row.split(';')[0]} 0\n" for row in queue),
        "sacct.txt": "".join(history).replace("|", "\x1f"),
        "sdiag.txt": f"sdiag output at noon ({now})\n",
        **dict.fromkeys(["reservations", "sinfo.txt"], ""),
        **dict.fromkeys(["scontrol", "squeue", "sprio", "sdiag", "sinfo", "sacct", "sacctmgr"], STAND_IN),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


def cpu_seconds(folder: Path, *arguments: Word) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}", "STATE_DIRECTORY": "state"}
    command = [str(word) for word in (PRODUCT, "slurm", *arguments)]
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def speed(scratch: Path) -> Figures:
    for waiting in (5_000, 50_000):
        write_cluster(scratch / str(waiting), waiting)
    advise = ["advise", "--once", "--apply", "--policy=slurm-advised"]
    # The first round trains.
    first, later = (cpu_seconds(scratch / "50000", *advise) for _ in range(2))
    return {
        "advice": {
            "training, CPU seconds": first,
            "a round on 50,000 waiting jobs, CPU seconds": later,
            "eta on 5,000 waiting jobs, CPU seconds": cpu_seconds(scratch / "5000", "eta"),
        }
    }
