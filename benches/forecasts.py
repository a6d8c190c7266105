"""How accurate the forecasts are: on held-out jobs, for sets of jobs, and beyond the sizes that were seen."""

import random
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

from pages import fill, table
from timing import PRO_LOG, Word, ask
from traces import TRACES, for_each_seed, read_rows, scored_rows, trained, write_rows

PAGE = "docs/results.md"


def score_cell(scores: list[Any]) -> str:
    likelihood, error = (mean(score[key] for score in scores) for key in ("log_likelihood", "median_error_factor"))
    return f"{likelihood:.2f}, ×{error:.2f}"


def intervals(jobs: list[dict[str, str]], path: Path, model: Path, *flags: Word) -> list[tuple[float, float, float]]:
    """For each job of the file: the low end of its interval, its true run time, and the high end."""
    forecasts = ask("predict", path, "--model", model, *flags)["forecasts"]
    pairs = zip(forecasts, jobs, strict=True)
    return [(forecast["p10_s"], float(job["run_ms"]) / 1000, forecast["p90_s"]) for forecast, job in pairs]


def coverage(found: list[tuple[float, float, float]]) -> float:
    return mean(low <= truth <= high for low, truth, high in found)


def accuracy(scratch: Path) -> None:
    rows = []
    for name in TRACES:
        models, reports = zip(*for_each_seed(partial(trained, scratch, name)), strict=True)
        scores = defaultdict(list)
        for report in reports:
            for score in report["accuracy"]:
                scores[score["predictor"]].append(score)
        rivals = ("network", "histogram", "requested time", "mean of last two")
        cells = [score_cell(scores[rival]) if scores[rival] else "" for rival in rivals]
        in_train = mean(report["accuracy"][0]["coverage"] for report in reports)
        jobs = scored_rows(scratch, name)
        in_predict = mean(coverage(intervals(jobs, scratch / "scored.csv", one, "--together", 1)) for one in models)
        rows.append([name, *cells, f"{in_train:.1%}", f"{in_predict:.1%}"])
    header = ["Trace", "Network", "Histogram", "Request", "Last two", "In 10–90%, `train`", "In 10–90%, `predict`"]
    fill(PAGE, "accuracy", table(header, rows))


def sets(scratch: Path) -> None:
    jobs, model, rows = scored_rows(scratch, "Pro-log"), trained(scratch, "Pro-log", 1)[0], []
    blocking = {job["program"] for job in jobs if float(job["io_ms"] or 0) > 0}
    kinds = {}
    for which, pool in ("without I/O", [job for job in jobs if job["program"] not in blocking]), ("of any kind", jobs):
        for size in (9, 30):
            kinds[f"{size} random runs, {which}"] = [random.Random(seed).sample(pool, size) for seed in range(60)]
        programs = sorted({job["program"] for job in pool})
        kinds[f"All runs of one program, {which}"] = [
            [job for job in pool if job["program"] == one] for one in programs
        ]
    for kind, drawn in kinds.items():
        misses, held = [], []
        for members in drawn:
            write_rows(scratch / "set.csv", members)
            predicted = ask("predict", scratch / "set.csv", "--model", model)
            replayed = ask("replay", scratch / "set.csv", "--model", model, "--policy", "neural-mlfq")["policies"][0]
            truth = replayed["mean_turnaround_s"]
            misses.append(abs(predicted["mean_turnaround_s"] / truth - 1))
            held.append(predicted["mean_turnaround_p10_s"] <= truth <= predicted["mean_turnaround_p90_s"])
        rows.append([kind, str(len(drawn)), f"{median(misses):.1%}", f"{mean(held):.0%}"])
    fill(PAGE, "sets", table(["A set", "Sets", "Median error", "In 10–90%"], rows))


def extrapolation(scratch: Path) -> None:
    jobs, largest, rows = read_rows(PRO_LOG), defaultdict[str, float](float), []
    for job in jobs:
        largest[job["program"]] = max(largest[job["program"]], float(job["input_size"]))
    for divisor in (4, 12):
        seen = [job for job in jobs if float(job["input_size"]) <= largest[job["program"]] / divisor]
        ends = {
            job["program"]: float(job["input_size"]) for job in sorted(seen, key=lambda job: float(job["input_size"]))
        }
        beyond = [job for job in jobs if 3 <= float(job["input_size"]) / ends.get(job["program"], 1e30) <= 5.5]
        write_rows(scratch / "seen.csv", seen)
        write_rows(scratch / "beyond.csv", beyond)
        for predictor in ("gru", "histogram"):
            ask("train", scratch / "seen.csv", "--holdout", 0, "--predictor", predictor, "-o", scratch / "model")
            found = intervals(beyond, scratch / "beyond.csv", scratch / "model")
            width = median(high / low for low, _, high in found)
            rows.append([f"1/{divisor}", f"`{predictor}`", str(len(beyond)), f"{coverage(found):.0%}", f"×{width:.0f}"])
    fill(PAGE, "extrapolation", table(["Trained up to", "Predictor", "Runs", "In 10–90%", "Median width"], rows))
