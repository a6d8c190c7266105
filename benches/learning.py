"""The pages of results: what learning gains on public logs and on the Pro-log, and how safely."""

import itertools
import random
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

from pages import fill, reduction, reduction_against, table
from timing import Word, ask, log, product
from traces import LOGS, TRACES, for_each_seed, mean_and_range, read_rows, trace, trained, write_rows

PAGE, GRID_PAGE = "docs/results.md", "docs/grid.md"
LEARNED, ON_HISTOGRAM, TUNED = "neural-mlfq", "neural-mlfq:predictor=histogram", "mlfq-tuned"


def compare(path: Path, policies: list[str], *flags: Word) -> tuple[dict[str, Any], Any]:
    result = ask("compare", path, *flags, *(f"--policy={policy}" for policy in policies))
    return {policy["policy"]: policy for policy in result["policies"]}, result["gain"]


def headline(scratch: Path) -> None:
    policies = ["fcfs", "mlfq", TUNED, "gittins", "sprpt", ON_HISTOGRAM, LEARNED]

    def measure(name: str, seed: int) -> tuple[dict[str, Any], Any]:
        return compare(trace(name), policies, "--load", 0.8, "--seed", seed, "--model", trained(scratch, name, seed)[0])

    results = {name: for_each_seed(partial(measure, name)) for name in TRACES}

    def row(label: str, names: list[str]) -> list[str]:
        by_seed = list(zip(*(results[name] for name in names), strict=True))
        *simple, learned = (
            [geometric_mean(played[policy]["over_srpt"] for played, _ in one) for one in by_seed] for policy in policies
        )
        return [label, *(f"{mean(ratios):.2f}" for ratios in simple), mean_and_range(learned, 2)]

    rows = [*(row(name, [name]) for name in LOGS), row("Geometric mean", LOGS), row("Pro-log", ["Pro-log"])]
    fill(PAGE, "headline", table(["Trace", *policies[:-2], "On the histogram", LEARNED], rows))
    rows = []
    for name, seeds in results.items():
        gain = sorted((gain for _, gain in seeds), key=lambda gain: gain["reduction"])[len(seeds) // 2]
        rows.append([name, reduction_against(gain), reduction(gain["of_history"]), reduction(gain["beyond_history"])])
    fill(PAGE, "sources", table(["Trace", "The whole gain", "History alone", "The network, against that"], rows))


def makespan(_scratch: Path) -> None:
    policies, rows = ["fcfs", "longest-first:predictor=histogram", "longest-first", "lpt"], []
    for name in TRACES:
        played, gain = compare(trace(name), policies, "--goal", "makespan", "--together", 40, "--cpus", 8)
        rows.append([name, *(f"{played[policy]['over_lower_bound']:.3f}" for policy in policies), reduction(gain)])
    header = ["Trace", "The given order", "On the histogram", "`longest-first`", "`lpt` (oracle)", "Reduction"]
    fill(PAGE, "makespan", table(header, rows))


def grid(scratch: Path) -> None:
    rows = []
    for name, cpus, load, costly in itertools.product(TRACES, (1, 8), (0.5, 0.8, 0.95), (False, True)):
        cost = "0" if not costly else "1ms" if name == "Pro-log" else "30s"
        flags: list[Word] = ["--cpus", cpus, "--load", load, "--switch-cost", cost]
        played, gain = compare(trace(name), [LEARNED, TUNED], *flags, "--model", trained(scratch, name, 1)[0])
        keys = ("mean_turnaround_s", "p99_turnaround_s", "max_turnaround_s")
        shares = (f"{played[LEARNED][key] / played[TUNED][key]:.2f}" for key in keys)
        rows.append(
            [name, str(cpus), str(load), cost, f"{played[LEARNED]['over_srpt']:.2f}", *shares, reduction_against(gain)]
        )
    header = ["Trace", "CPUs", "Load", "Switch", "÷ SRPT", "Mean", "p99", "Worst job", "Reduction (95% interval)"]
    fill(GRID_PAGE, "grid", table(header, rows))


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
        foreign = max(
            over_tuned(log(name), "--model", trained(scratch, other, 1)[0]) for other in TRACES if other != name
        )
        ratios = [over_tuned(shuffled), over_tuned(shuffled, "--model", trained(scratch, name, 1)[0]), foreign]
        rows.append([name, *(f"{ratio:.2f}" for ratio in ratios)])
    header = ["Log", "Run times shuffled", "Shuffled after training", "The worst of six other traces' models"]
    fill(PAGE, "guard", table(header, rows))

    policies = [LEARNED, *(f"{LEARNED}:max_wait={days}d" for days in (60, 30, 10, 3)), "fcfs"]
    played, _ = compare(log("KTH"), policies, "--load", 0.8, "--model", trained(scratch, "KTH", 1)[0])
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
