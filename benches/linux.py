"""The learned MLFQ beside Linux's scheduler, on tasks that sleep and wake."""

import os
import shlex
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from learning import LEARNED, ON_HISTOGRAM, PAGE, TUNED
from pages import fill, reduction, reduction_against, table
from timing import PRO_LOG, ROOT, SHARED, Word, ask, run
from traces import for_each_seed

POLICIES = ["eevdf", "cfs", TUNED, ON_HISTOGRAM, LEARNED]
SWITCH_COST = "2us"


def record(scratch: Path) -> Path:
    """Compiles the project's C programs and packs each result, with twice as many jobs at once as there are CPUs."""
    sources = shlex.join(str(path) for path in sorted(ROOT.glob("data/programs/*.c")) * 12)
    build = 'cc -O2 -pipe -S -o - "$0" | gzip | cksum'
    script = f"printf '%s\\0' {sources} | xargs -0 -n 1 -P {2 * (os.cpu_count() or 1)} sh -c '{build}'"
    run("perf", "sched", "record", "-o", scratch / "perf.data", "--", "sh", "-c", script)
    events = scratch / "events.txt"
    events.write_bytes(run("perf", "script", "-i", scratch / "perf.data").output)
    return events


def microseconds(results: list[dict[str, Any]], key: str) -> str:
    return f"{mean(result[key] for result in results) * 1e6:,.0f}" if key in results[0] else ""


def linux(scratch: Path) -> None:
    traces: dict[str, tuple[Path, list[Word]]] = {
        "Android": (SHARED / "samples/android-surfaceflinger.txt", ["--tasks"]),
        "A build": (record(scratch), ["--tasks", "--cpus", os.cpu_count() or 1]),
        "Pro-log": (PRO_LOG, ["--load", 0.8]),
    }

    def measure(path: Path, flags: list[Word], seed: int) -> tuple[dict[str, Any], Any, Any]:
        flags = [*flags, "--switch-cost", SWITCH_COST, "--seed", seed, "--against", "eevdf"]
        result = ask("compare", path, *flags, *(f"--policy={policy}" for policy in POLICIES))
        against_linux = next(gain for gain in result["gains"] if gain["policy"] == LEARNED)
        return {policy["policy"]: policy for policy in result["policies"]}, result, against_linux

    rows, gains = [], []
    for name, (path, flags) in traces.items():
        seeds = for_each_seed(partial(measure, path, flags))
        for policy in POLICIES:
            keys = ("mean_turnaround_s", "p50_wakeup_to_cpu_s", "p99_wakeup_to_cpu_s")
            results = [played[policy] for played, _, _ in seeds]
            rows.append([name, f"`{policy}`", *(microseconds(results, key) for key in keys)])
        _, result, against_linux = sorted(seeds, key=lambda seed: seed[1]["gain"]["reduction"])[len(seeds) // 2]
        own = result["gain"]
        cells = [reduction(against_linux), reduction_against(own), reduction(own["beyond_history"])]
        gains.append([name, f"{result['jobs']:,}", *cells])
    fill(PAGE, "linux", table(["Trace", "Policy", "Mean turnaround", "Wake-up to CPU, median", "p99"], rows))
    header = ["Trace", "Scored jobs", "Against `eevdf`", "Against the best fixed policy", "Against the histogram"]
    fill(PAGE, "linux-gains", table(header, gains))
