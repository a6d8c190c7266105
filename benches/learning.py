"""The pages of results: what learning gains on public logs and on the Pro-log, and how safely."""

import csv
import itertools
import random
from functools import cache
from pathlib import Path
from statistics import geometric_mean, mean, median
from typing import Any

from pages import fill, reduction_against, table
from timing import PRO_LOG, Word, ask, log, product

PAGE, GRID_PAGE = "docs/results.md", "docs/grid.md"
LOGS = ["KTH", "CTC", "NASA", "LLNL", "LANL", "HPC2N"]
TRACES = [*LOGS, "Pro-log"]
LEARNED, TUNED = "neural-mlfq", "mlfq-tuned"


def trace(name: str) -> Path:
    return PRO_LOG if name == "Pro-log" else log(name)


@cache
def trained(scratch: Path, name: str) -> tuple[Path, Any]:
    model = scratch / f"{name}.safetensors"
    return model, ask("train", trace(name), "-o", model)


def compare(path: Path, policies: list[str], *flags: Word) -> tuple[dict[str, Any], Any]:
    result = ask("compare", path, *flags, *(f"--policy={policy}" for policy in policies))
    return {policy["policy"]: policy for policy in result["policies"]}, result["gain"]


def headline(scratch: Path) -> None:
    policies = ["fcfs", "mlfq", TUNED, "gittins", "sprpt", LEARNED]
    results = {
        name: compare(trace(name), policies, "--load", 0.8, "--model", trained(scratch, name)[0]) for name in TRACES
    }
    ratios = {name: [played[policy]["over_srpt"] for policy in policies] for name, (played, _) in results.items()}
    rows = [[name, *(f"{ratio:.2f}" for ratio in ratios[name]), reduction_against(results[name][1])] for name in TRACES]
    means = [geometric_mean(column) for column in zip(*(ratios[name] for name in LOGS), strict=True)]
    rows.insert(len(LOGS), ["Geometric mean", *(f"{value:.2f}" for value in means), ""])
    fill(PAGE, "headline", table(["Trace", *policies, "Reduction (95% interval)"], rows))


def grid(scratch: Path) -> None:
    rows = []
    for name, cpus, load, costly in itertools.product(TRACES, (1, 8), (0.5, 0.8, 0.95), (False, True)):
        cost = "0" if not costly else "1ms" if name == "Pro-log" else "30s"
        flags: list[Word] = ["--cpus", cpus, "--load", load, "--switch-cost", cost]
        played, gain = compare(trace(name), [LEARNED, TUNED], *flags, "--model", trained(scratch, name)[0])
        keys = ("mean_turnaround_s", "p99_turnaround_s", "max_turnaround_s")
        shares = (f"{played[LEARNED][key] / played[TUNED][key]:.2f}" for key in keys)
        rows.append(
            [name, str(cpus), str(load), cost, f"{played[LEARNED]['over_srpt']:.2f}", *shares, reduction_against(gain)]
        )
    header = ["Trace", "CPUs", "Load", "Switch", "÷ SRPT", "Mean", "p99", "Worst job", "Reduction (95% interval)"]
    fill(GRID_PAGE, "grid", table(header, rows))


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: list[dict[str, str]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def scored_rows(scratch: Path, name: str) -> list[dict[str, str]]:
    product("convert", trace(name), "--split", "-o", scratch)
    return read_rows(scratch / "scored.csv")


def accuracy(scratch: Path) -> None:
    rows = []
    for name in TRACES:
        model, report = trained(scratch, name)
        scores = {score["predictor"]: score for score in report["accuracy"]}
        cells = [
            f"{score['log_likelihood']:.2f}, ×{score['median_error_factor']:.2f}"
            if (score := scores.get(rival))
            else ""
            for rival in ("network", "requested time", "mean of last two", "program's histogram")
        ]
        truths = [float(row["run_ms"]) / 1000 for row in scored_rows(scratch, name)]
        forecasts = ask("predict", scratch / "scored.csv", "--model", model, "--together", 1)["forecasts"]
        covered = mean(job["p10_s"] <= truth <= job["p90_s"] for job, truth in zip(forecasts, truths, strict=True))
        rows.append([name, *cells, f"{scores['network']['coverage']:.1%}", f"{covered:.1%}"])
    header = ["Trace", "Network", "Request", "Last two", "Histogram", "In 10–90%, `train`", "In 10–90%, `predict`"]
    fill(PAGE, "accuracy", table(header, rows))

    jobs, model, errors = scored_rows(scratch, "Pro-log"), trained(scratch, "Pro-log")[0], {}
    for size in (9, 30):
        misses = []
        for seed in range(60):
            write_rows(scratch / "set.csv", random.Random(seed).sample(jobs, size))
            predicted = ask("predict", scratch / "set.csv", "--model", model)["mean_turnaround_s"]
            replayed = ask("replay", scratch / "set.csv", "--model", model, "--policy", LEARNED)["policies"][0]
            misses.append(abs(predicted / replayed["mean_turnaround_s"] - 1))
        errors[size] = median(misses)
    fill(
        PAGE,
        "sets",
        table(["Jobs in a set", "Median error"], ([str(size), f"{error:.1%}"] for size, error in errors.items())),
    )


def guard(scratch: Path) -> None:
    def over_tuned(path: Path, *flags: Word) -> float:
        played, _ = compare(path, [LEARNED, TUNED], "--load", 0.8, *flags)
        return float(played[LEARNED]["mean_turnaround_s"] / played[TUNED]["mean_turnaround_s"])

    rows, shuffled = [], scratch / "shuffled.csv"
    for name in LOGS:
        product("convert", log(name), "-o", shuffled)
        jobs = read_rows(shuffled)
        runs = random.Random(1).sample([job["run_ms"] for job in jobs], len(jobs))
        write_rows(shuffled, [{**job, "run_ms": run} for job, run in zip(jobs, runs, strict=True)])
        foreign = max(over_tuned(log(name), "--model", trained(scratch, other)[0]) for other in TRACES if other != name)
        ratios = [over_tuned(shuffled), over_tuned(shuffled, "--model", trained(scratch, name)[0]), foreign]
        rows.append([name, *(f"{ratio:.2f}" for ratio in ratios)])
    header = ["Log", "Run times shuffled", "Shuffled after training", "The worst of six other traces' models"]
    fill(PAGE, "guard", table(header, rows))

    policies = [LEARNED, *(f"{LEARNED}:max_wait={days}d" for days in (60, 30, 10, 3)), "fcfs"]
    played, _ = compare(log("KTH"), policies, "--load", 0.8, "--model", trained(scratch, "KTH")[0])
    keys = ("mean_turnaround_s", "p99_turnaround_s", "max_turnaround_s")
    rows = [[f"`{policy}`", *(f"{played[policy][key] / 86400:.2f}" for key in keys)] for policy in policies]
    fill(PAGE, "ageing", table(["Policy", "Mean, days", "p99", "Worst job"], rows))


def ablation(_scratch: Path) -> None:
    results = {name: ask("ablate", trace(name), "--load", 0.8) for name in TRACES}
    changes = {
        name: {variant["variant"]: variant for variant in result["variants"] if variant["change"] is not None}
        for name, result in results.items()
    }

    def cell(name: str, part: str) -> str:
        if (variant := changes[name].get(part)) is None:
            return ""
        low, high = variant["interval_95"]
        text = f"{variant['change']:+z.1%}{'' if low <= 0 <= high else '*'}"
        whole = results[name]["variants"][0]["accuracy"]["log_likelihood"]
        return text + (f", {variant['accuracy']['log_likelihood'] - whole:+z.2f}" if variant["accuracy"] else "")

    rows = ([part, *(cell(name, part) for name in TRACES)] for part in changes["Pro-log"])
    fill(PAGE, "ablation", table(["`neural-mlfq`", *TRACES], rows))
    unseen = results["Pro-log"]["unseen_programs"]
    low, high = unseen["interval_95"]
    errors = [unseen[side]["median_error_factor"] for side in ("with_sections", "without_sections")]
    correlations = ", ".join(f"{name} {value:+z.2f}" for name, value in unseen["rank_correlations"].items())
    facts = [
        ["Median error with ELF sizes, and without", f"×{errors[0]:.2f}, ×{errors[1]:.2f}"],
        [
            "Log-likelihood that they add (95% interval)",
            f"{unseen['log_likelihood_gain']:+z.2f} ({low:+z.2f} to {high:+z.2f})",
        ],
        ["Rank correlation with a program's median run time", correlations],
    ]
    fill(PAGE, "unseen", table([f"{unseen['programs']} programs, each left out of training", ""], facts))
