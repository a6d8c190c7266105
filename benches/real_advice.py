"""The adviser on a real Slurm, beside two runs without it. It takes about half an hour, and needs root."""

import csv
import math
import shlex
import subprocess
from pathlib import Path

from own_slurm import REFERENCE
from pages import fill, table
from timing import PRODUCT, ROOT, ask, log, product

JOBS, SPEED = 1050, 600
# Launching a job takes minutes on the fast clock, and must not take it past its limit.
MARGIN_MINUTES = 15
PLUMBING = ("ClusterName", "OverTimeLimit", "AccountingStorageType")
RUNS = ["No advice", "No advice, again", "With the adviser"]


def write_history(folder: Path) -> list[dict[str, str]]:
    """KTH's training jobs, as the real Slurm would name them. Returns the first of the scored jobs."""
    product("convert", log("KTH"), "--batch", "--split", "-o", folder)
    parts = [list(csv.DictReader((folder / f"{name}.csv").open())) for name in ("training", "scored")]
    for job in parts[0] + parts[1]:
        limit = math.ceil(float(job["requested_ms"]) / 60_000) + MARGIN_MINUTES
        job.update(user=f"u{job['user']}", program="wrap", input_type="main", requested_ms=str(60_000 * limit))
    for name, jobs in [("history", parts[0]), ("both", parts[0] + parts[1][:JOBS])]:
        with (folder / f"{name}.csv").open("w") as file:
            columns = ["arrival_ms", "run_ms", "user", "program", "input_type", "requested_ms", "width"]
            writer = csv.DictWriter(file, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(jobs)
    return parts[1][:JOBS]


def write_site(folder: Path, jobs: list[dict[str, str]]) -> None:
    folder.mkdir()
    lines = (REFERENCE / "KTH-fair-share.conf").read_text().splitlines()
    conf = "\n".join(line for line in lines if not line.startswith(PLUMBING))
    (folder / "site.conf").write_text(conf.replace("bf_continue", "bf_continue,time_min_as_soft_limit"))
    users = ",".join(sorted({job["user"] for job in jobs}))
    (folder / "accounts.txt").write_text(f"add account all\nadd user {users} Account=all\n")
    with (folder / "jobs.csv").open("w") as file:
        writer = csv.writer(file)
        writer.writerow(["arrival_s", "run_s", "user", "flags"])
        for job in jobs:
            arrival = (float(job["arrival_ms"]) - float(jobs[0]["arrival_ms"])) / 1000
            flags = f"-n {job['width']} -t {int(job['requested_ms']) // 60_000}"
            writer.writerow([arrival, float(job["run_ms"]) / 1000, job["user"], flags])


def real_advice(scratch: Path) -> None:
    jobs, running = write_history(scratch), []
    advise = shlex.join([str(PRODUCT), "slurm", "advise", "--apply", "--state=state", "--history=../history.csv"])
    for number, name in enumerate(RUNS):
        write_site(scratch / str(number), jobs)
        # The first round trains, before any job comes.
        beside = [f"--beside={advise} --once && ({advise} --interval={30_000 // SPEED}ms >advice.log 2>&1 &)"]
        flags = [f"--speed={SPEED}", *(beside if name == RUNS[-1] else [])]
        command = [ROOT / "scripts/real-slurm", *flags, ".", PRODUCT, "slurm", "export", "-o", "export"]
        running.append(subprocess.Popen([str(word) for word in command], cwd=scratch / str(number)))
    if any([run.wait() for run in running]):
        raise SystemExit("a run of Slurm failed")
    report(scratch)


def report(scratch: Path) -> None:
    def cells(policy: dict[str, float]) -> list[str]:
        hours = [f"{policy[key] / 3600:.{places}f}" for key, places in [("mean_wait_s", 2), ("max_wait_s", 0)]]
        return [hours[0], f"{policy['mean_bounded_slowdown']:.1f}", hours[1]]

    rows = []
    for number, name in enumerate(RUNS):
        export = scratch / str(number) / "export"
        states = [row["State"] for row in csv.DictReader((export / "jobs.sacct").open(), delimiter="|")]
        recorded = ask("batch", export, "--holdout=0", "--policy=slurm")["policies"][-1]
        rows.append([name, f"{states.count('COMPLETED'):,} of {len(states):,}", *cells(recorded)])
    share = JOBS / (len((scratch / "both.csv").read_text().splitlines()) - 1)
    flags = [f"--slurm-conf={scratch}/0/site.conf", f"--holdout={share}", "--cold-start"]
    policies = [f"--policy={name}" for name in ("slurm", "slurm-sorted", "slurm-advised")]
    emulated = ask("batch", scratch / "both.csv", *flags, *policies)["policies"]
    rows += [[f"The emulator's `{policy['policy']}`", "", *cells(policy)] for policy in emulated]
    header = ["Run", "Jobs completed", "Mean wait (h)", "Bounded slowdown", "Longest wait (h)"]
    fill("docs/results.md", "real-advice", table(header, rows))
