"""The emulator of Slurm: its speed, and how close it is to real runs."""

import csv
import re
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

from pages import fill, table
from slurm_sites import write_large_site
from timing import ROOT, SHARED, Figures, Word, ask, best_of, log, product

REFERENCE = SHARED / "reference/slurm"
FAIR_SHARE: list[Word] = [
    f"--slurm-conf={REFERENCE}/KTH-fair-share.conf",
    f"--accounts={REFERENCE}/KTH-fair-share.accounts",
]
REAL_RUNS: dict[str, list[Word]] = {
    "KTH's jobs, in order of arrival": [REFERENCE / "KTH-fifo.sacct", f"--slurm-conf={REFERENCE}/KTH-fifo.conf"],
    "KTH's jobs, fair share": [REFERENCE / "KTH-fair-share.sacct", *FAIR_SHARE],
    "The same, run again": [REFERENCE / "KTH-fair-share-again.sacct", *FAIR_SHARE],
    "`data/example-cluster`": [ROOT / "data/example-cluster"],
    "Buffalo's micro-cluster": [
        SHARED / "samples/micro-cluster.sacct",
        f"--slurm-conf={SHARED}/samples/micro-cluster.conf",
    ],
}
ALONE = ["--holdout=0", "--policy=slurm"]


def conf_of_size(processors: int, scratch: Path) -> Word:
    """The flag for the reference runs' fair share, on nodes of two processors."""
    path, text = scratch / f"{processors}.conf", (REFERENCE / "KTH-fair-share.conf").read_text()
    path.write_text(re.sub(r"NodeName=.*", f"NodeName=n[1-{processors // 2}] CPUs=2", text))
    return f"--slurm-conf={path}"


def fidelity(_scratch: Path) -> None:
    def cells(found: Any) -> list[str]:
        recorded = found["recorded_mean_wait_s"]
        return [
            f"{found['emulated_mean_wait_s'] / recorded - 1:+.0%}".replace("-", "−"),
            f"{found['mean_start_error_s'] / recorded:.2f}",
            f"{found['rank_correlation']:.2f}",
        ]

    found = {name: ask("batch", *files, *ALONE)["fidelity"] for name, files in REAL_RUNS.items()}
    rows = [[name, f"{one['jobs']:,}", *cells(one), cells(one["restarted_daily"])[1]] for name, one in found.items()]
    header = ["Run", "Jobs", "Mean wait", "Error", "Rank correlation", "Error, restarted daily"]
    fill("docs/results.md", "fidelity", table(header, rows))


def record_replay(site: Path) -> int:
    """Gives a log the starts of its own replay, so that `batch` checks its fidelity. Returns the longest queue."""
    replay = product("batch", site, *ALONE, "--jobs-out=-").output.decode().splitlines()
    jobs = [(float(job["arrival_s"]), float(job["start_s"])) for job in csv.DictReader(replay)]
    header, *rows = (site / "jobs.sacct").read_text().splitlines()
    starts = (f"{row}|{start:.0f}\n" for row, (_, start) in zip(rows, jobs, strict=True))
    (site / "jobs.sacct").write_text(f"{header}|Start\n{''.join(starts)}")
    waiting = longest = 0
    for _, change in sorted(event for arrival, start in jobs for event in [(arrival, 1), (start, -1)]):
        waiting += change
        longest = max(longest, waiting)
    return longest


def speed(scratch: Path) -> Figures:
    """Whole commands. On KTH, with its recorded starts, `slurm` replays the log once more for the daily restarts."""
    kth, conf = log("KTH"), conf_of_size(100, scratch)
    times = best_of(
        5,
        {
            "easy": lambda: product("batch", kth, "--holdout=0", "--policy=easy").seconds,
            "slurm": lambda: product("batch", kth, conf, *ALONE).seconds,
        },
    )
    write_large_site(scratch / "year", 365, seed=1)
    longest_queue = record_replay(scratch / "year")
    year = product("batch", scratch / "year", *ALONE, threads=0)
    for days in (91, 910):
        write_large_site(scratch / str(days), days, seed=1, part=10)
    short, long = (product("batch", scratch / str(days), *ALONE, "--json") for days in (91, 910))
    exact = ask("batch", scratch / "91", *ALONE, "--exact-backfill")
    waits = [result["policies"][0]["mean_wait_s"] for result in (short.json(), exact)]
    return {
        "slurm": {
            "mean wait with rough plans, of that without": waits[0] / waits[1],
            "KTH, times as long as easy": times["slurm"] / times["easy"],
            "ten times the jobs, times as long": long.seconds / short.seconds,
            "a year of 5,000 nodes, longest queue": longest_queue,
            "a year of 5,000 nodes, seconds": year.seconds,
            "a year of 5,000 nodes, MB": year.megabytes,
        }
    }


PROCESSORS = {"KTH": 100, "CTC": 338, "HPC2N": 240}
MEASURES = ["mean_wait_s", "mean_bounded_slowdown", "max_wait_s"]


def advice(scratch: Path) -> None:
    def shares(name: str) -> dict[str, list[float]]:
        """Of the figures under `slurm`; the mean of five seeds."""
        flags = [conf_of_size(PROCESSORS[name], scratch), "--policy=slurm-sorted", "--policy=slurm-advised"]
        results = [ask("batch", log(name), *flags, f"--seed={seed}") for seed in range(1, 6)]
        runs = [{row["policy"]: row for row in result["policies"]} for result in results]
        return {
            policy: [mean(run[policy][key] / run["slurm"][key] for run in runs) for key in MEASURES]
            for policy in ("slurm-sorted", "slurm-advised")
        }

    found = {name: shares(name) for name in PROCESSORS}
    found["Geometric mean"] = {
        policy: [geometric_mean(one[policy][place] for one in found.values()) for place in range(len(MEASURES))]
        for policy in found["KTH"]
    }
    rows = [
        [name, f"`{policy}`", *(f"{share:.2f}" for share in figures)]
        for name, policies in found.items()
        for policy, figures in policies.items()
    ]
    fill("docs/results.md", "advice", table(["Log", "Policy", "Mean wait", "Bounded slowdown", "Longest wait"], rows))


def eta(scratch: Path) -> None:
    emulated: dict[str, list[Word]] = {
        f"{name}, emulated": [log(name), conf_of_size(size, scratch), "--emulated"] for name, size in PROCESSORS.items()
    }
    rows = []
    for name, files in {**REAL_RUNS, **emulated}.items():
        own, *rivals = ask("slurm", "eta", "--backtest", *files)["accuracy"]
        shares = (f"{own['mean_error_s'] / rival['mean_error_s']:.2f}" for rival in rivals)
        rows.append([name, f"{own['jobs']:,}", f"{own['mean_error_s'] / 3600:.2f}", *shares, f"{own['coverage']:.0%}"])
    header = ["Log", "Jobs", "Mean error (h)", "÷ that of requests", "÷ that of recent waits", "In the 80% interval"]
    fill("docs/results.md", "eta", table(header, rows))
