"""Real processes under `run`, beside `xargs`, GNU parallel and the emulator."""

import itertools
import math
import random
import shlex
import shutil
import time
from pathlib import Path
from statistics import NormalDist, mean, median

from timing import PRO_LOG, PRODUCT, ROOT, Figures, Word, best_of, product, run
from traces import read_rows

JOBS, CPUS, ROUNDS = 160, 2, 7
LOG_MILLISECONDS = NormalDist(math.log(12), 2)
EMPTY_JOBS = 5000
# These two read an input that has to be generated.
LEFT_OUT = {"word_count", "file_checksum"}
POLICIES = ["fcfs", "rr", "las", "lottery", "stride", "cfs", "eevdf", "mlfq", "mlfq-tuned", "gittins", "sprpt"]
POLICIES += ["neural-mlfq", "longest-first", "dtq", "dtq-rnn", "rr:quantum=1ms"]


def runs(blocking: bool) -> list[dict[str, str]]:
    rows = read_rows(PRO_LOG)
    left_out = LEFT_OUT | {row["program"] for row in rows if row["io_ms"] and not blocking}
    return [row for row in rows if row["program"] not in left_out]


def heavy_tail(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """For evenly spaced quantiles of a lognormal distribution, each the nearest run that is not yet taken."""
    log_times, chosen = {place: math.log(float(row["run_ms"])) for place, row in enumerate(rows)}, []
    for job in reversed(range(JOBS)):
        wanted = LOG_MILLISECONDS.inv_cdf((job + 0.5) / JOBS)
        _, nearest = min((abs(log_time - wanted), place) for place, log_time in log_times.items())
        chosen.append(rows[nearest])
        del log_times[nearest]
    return chosen


def compiled(rows: list[dict[str, str]], scratch: Path) -> list[str]:
    for name in {row["program"] for row in rows}:
        run("cc", "-O2", ROOT / f"data/programs/{name}.c", "-o", scratch / name, "-lm")
    return [f"{shlex.quote(str(scratch / row['program']))} {row['input_size']} {row['input_type']}" for row in rows]


def least_mean_turnaround(times: list[float]) -> float:
    """Shortest first is the optimum for jobs that are all ready at once."""
    return mean(end for cpu in range(CPUS) for end in itertools.accumulate(sorted(times)[cpu::CPUS]))


def xargs(jobs: Path) -> list[Word]:
    return ["xargs", "-a", jobs, "-d", "\n", "-P", CPUS, "-n", 1, "sh", "-c"]


def parallel(jobs: Path) -> list[Word]:
    if not shutil.which("parallel"):
        raise SystemExit("this benchmark needs GNU parallel")
    return ["env", "PARALLEL_SHELL=/bin/sh", "parallel", "--will-cite", "-j", CPUS, "-a", jobs]


def live(scratch: Path) -> Figures:
    rows = runs(blocking=False)
    batches = {"heavy_tail": heavy_tail(rows), "random_runs": random.Random(1).sample(rows, JOBS)}
    return {
        f"{name}_{figure}": values
        for name, batch in batches.items()
        for figure, values in contest(compiled(batch, scratch), scratch).items()
    }


def contest(commands: list[str], scratch: Path) -> Figures:
    """Each job marks its own start and end with empty files, so that all contestants are timed alike, from outside."""
    jobs, history = scratch / "jobs", scratch / "history.csv"
    history.unlink(missing_ok=True)
    marks = [[scratch / f"{event}-{number}" for event in ("start", "end")] for number in range(JOBS)]
    lines = [
        f">{shlex.quote(str(start))}; {command} >/dev/null; >{shlex.quote(str(end))}\n"
        for command, (start, end) in zip(commands, marks, strict=True)
    ]
    ours: list[Word] = [PRODUCT, "run", jobs, "--history", history]
    contestants = {
        "xargs": xargs(jobs),
        "parallel": parallel(jobs),
        "run_for_makespan": [*ours, "-j", CPUS, "--goal", "makespan"],
        "run_with_j": [*ours, "-j", CPUS],
        "run_with_cpus": [*ours, "--cpus", CPUS],
    }
    jobs.write_text("".join(lines))
    run(*contestants["run_with_cpus"])
    one_run = history.read_bytes()
    samples: dict[str, dict[str, list[float]]] = {}
    for seed in range(ROUNDS):
        random.Random(seed).shuffle(lines)
        jobs.write_text("".join(lines))
        turnarounds = {}
        for name, command in contestants.items():
            history.write_bytes(one_run)
            launch = time.time()
            makespan = run(*command).seconds
            spans = [[mark.stat().st_mtime for mark in pair] for pair in marks]
            turnarounds[name] = mean(end - launch for _, end in spans)
            found = {"turnaround_over_xargs": turnarounds[name] / turnarounds["xargs"]}
            # A job that was stopped has no span of its own.
            if name != "run_with_cpus":
                times = [end - start for start, end in spans]
                found["makespan_over_lower_bound"] = makespan / max(*times, sum(times) / CPUS)
            if name == "xargs":
                optimum = least_mean_turnaround(times) / turnarounds[name]
                samples.setdefault("turnaround_over_xargs", {}).setdefault("optimum", []).append(optimum)
            for figure, value in found.items():
                samples.setdefault(figure, {}).setdefault(name, []).append(value)
    return {
        figure: {f"{name}_{of.__name__}": of(values) for name, values in by_name.items() for of in (median, min, max)}
        for figure, by_name in samples.items()
    }


def overhead(scratch: Path) -> Figures:
    jobs, history = scratch / "jobs", scratch / "history.csv"
    jobs.write_text("true\n" * EMPTY_JOBS)
    ours: list[Word] = ["run", jobs]
    seconds = best_of(
        3,
        {
            "xargs": lambda: run(*xargs(jobs)).seconds,
            "run_with_j": lambda: product(*ours, "-j", CPUS).seconds,
            "run_with_cpus": lambda: product(*ours, "--cpus", CPUS).seconds,
            "run_with_logs": lambda: (
                product(*ours, "-j", CPUS, "--history", history, "--joblog", scratch / "log").seconds
            ),
        },
    )
    seconds["parallel"] = run(*parallel(jobs)).seconds

    history.unlink()
    jobs.write_text("\n".join(compiled(random.Random(1).sample(runs(blocking=True), JOBS), scratch)))
    ours += ["--cpus", CPUS, "--history", history, "--json"]
    product(*ours)
    one_run, results = history.read_bytes(), {}
    for policy in POLICIES:
        history.write_bytes(one_run)
        results[policy] = product(*ours, "--policy", policy).json()
    return {
        "empty_jobs_time_over_xargs": {name: taken / seconds["xargs"] for name, taken in seconds.items()},
        "percent_of_a_cpu": {policy: 100 * result["scheduler_cpu_share"] for policy, result in results.items()},
        "emulated_over_measured_turnaround": {
            policy: result["emulated_mean_turnaround_s"] / result["mean_turnaround_s"]
            for policy, result in results.items()
        },
    }
