"""Real processes under `run`, beside `xargs` and the emulator."""

import random
import shlex
import time
from pathlib import Path
from statistics import mean, median

from timing import PRO_LOG, ROOT, Figures, product, run
from traces import read_rows

JOBS, CPUS, ROUNDS = 160, 2, 3
# These two read an input that has to be generated.
LEFT_OUT = {"word_count", "file_checksum"}


def mix(scratch: Path) -> list[str]:
    rows = random.Random(1).sample([row for row in read_rows(PRO_LOG) if row["program"] not in LEFT_OUT], JOBS)
    for name in {row["program"] for row in rows}:
        run("cc", "-O2", ROOT / f"data/programs/{name}.c", "-o", scratch / name, "-lm")
    return [f"{shlex.quote(str(scratch / row['program']))} {row['input_size']} {row['input_type']}" for row in rows]


def under_xargs(commands: list[str], scratch: Path) -> tuple[float, float]:
    """The mean turnaround and the makespan. An empty file's time marks each end, at no cost of a process."""
    marks = [scratch / f"done-{number}" for number in range(len(commands))]
    lines = (
        f"{command} >/dev/null; : >{shlex.quote(str(mark))}\n" for command, mark in zip(commands, marks, strict=True)
    )
    (scratch / "marked").write_text("".join(lines))
    start = time.time()
    whole = run("xargs", "-a", scratch / "marked", "-d", "\n", "-P", CPUS, "-n", 1, "sh", "-c").seconds
    return mean(mark.stat().st_mtime - start for mark in marks), whole


def live(scratch: Path) -> Figures:
    commands, jobs, history = mix(scratch), scratch / "jobs", scratch / "history.csv"
    samples: dict[str, list[float]] = {}
    for seed in range(ROUNDS):
        random.Random(seed).shuffle(commands)
        jobs.write_text("\n".join(commands))
        turnaround, makespan = under_xargs(commands, scratch)
        for policy in ("fcfs", "mlfq", "neural-mlfq"):
            ours = product("run", jobs, "--cpus", CPUS, "--policy", policy, "--history", history, "--json")
            result = ours.json()
            found = {
                f"{policy}_emulated_over_measured": result["emulated_mean_turnaround_s"] / result["mean_turnaround_s"],
                f"{policy}_turnaround_over_xargs": result["mean_turnaround_s"] / turnaround,
                f"{policy}_makespan_over_xargs": ours.seconds / makespan,
                f"{policy}_percent_of_a_cpu": 100 * result["scheduler_cpu_share"],
            }
            for name, value in found.items():
                samples.setdefault(name, []).append(value)
    return {"live": {name: median(values) for name, values in samples.items()}}
