"""Backfilling on public logs, and features on a request log."""

from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

from pages import fill, reduction, reduction_against, table
from timing import SHARED, Word, ask, log
from traces import LOGS, for_each_seed, mean_and_range, trained

AIMED_AT = ["KTH", "CTC", "HPC2N"]
LEARNED = "neural-easy"
PLAIN, EXPRESS = f"{LEARNED}:express=off,headroom=0", "easy-sorted:express=10min"
POLICIES = [
    "easy",
    "easy++",
    "easy-sorted",
    EXPRESS,
    f"{LEARNED}:predictor=pooled",
    f"{LEARNED}:predictor=histogram",
    LEARNED,
    PLAIN,
    "taylor-correction",
    "sjbf-clairvoyant",
    "recorded",
]


def batch(scratch: Path) -> None:
    def measure(name: str, seed: int) -> Any:
        policies = [f"--policy={policy}" for policy in [*POLICIES[:-1], "taylor", "taylor-tuned"]]
        return ask("batch", log(name), *policies, "--seed", seed, "--model", trained(scratch, name, seed)[0])

    results = {name: for_each_seed(partial(measure, name)) for name in [*AIMED_AT, "LANL", "CEA-Curie"]}

    def cell(names: list[str], policy: str) -> str:
        by_seed = [
            [row for result in one for row in result["policies"] if row["policy"] == policy]
            for one in zip(*(results[name] for name in names), strict=True)
        ]
        keys = ("mean_bounded_slowdown", "max_wait_s")
        slowdowns, longest = ([geometric_mean(row[key] for row in rows) for rows in by_seed] for key in keys)
        slowdown = mean_and_range(slowdowns, 1) if policy == LEARNED else f"{mean(slowdowns):.1f}"
        return f"{slowdown}, {mean(longest) / 3600:.0f} h"

    groups = {**{name: [name] for name in results}, "First three, geometric mean": AIMED_AT}
    rows = [[f"`{policy}`", *(cell(names, policy) for names in groups.values())] for policy in POLICIES]
    gains = (sorted((one["gain"] for one in seeds), key=lambda gain: gain["reduction"]) for seeds in results.values())
    cuts = (reduction_against(by_size[len(by_size) // 2]) for by_size in gains)
    fill("docs/results.md", "batch", table(["Policy", *groups], [*rows, ["Gain of `neural-easy`", *cuts, ""]]))


def batch_at_load(scratch: Path) -> None:
    learned = [f"{LEARNED}:predictor=pooled", f"{LEARNED}:predictor=histogram", LEARNED]

    def measure(name: str, seed: int) -> list[list[float]]:
        flags: list[Word] = ["--load", 0.8, "--model", trained(scratch, name, seed)[0]]
        policies = (f"--policy={policy}" for policy in ["easy", "easy-sorted", *learned])
        easy, in_order, *others = ask("batch", log(name), *flags, *policies)["policies"][: 2 + len(learned)]
        bases = {"mean_bounded_slowdown": in_order, "max_wait_s": easy}
        return [[row[key] / base[key] for key, base in bases.items()] for row in others]

    results = {name: for_each_seed(partial(measure, name)) for name in LOGS}

    def cell(names: list[str], place: int) -> str:
        by_seed = list(zip(*(results[name] for name in names), strict=True))
        slowdowns, longest = ([geometric_mean(one[place][key] for one in logs) for logs in by_seed] for key in (0, 1))
        slowdown = mean_and_range(slowdowns, 2) if learned[place] == LEARNED else f"{mean(slowdowns):.2f}"
        return f"{slowdown}, {mean(longest):.2f}"

    groups = {**{name: [name] for name in LOGS}, "Geometric mean": LOGS}
    rows = ([label, *(cell(names, place) for place in range(len(learned)))] for label, names in groups.items())
    fill("docs/results.md", "batch-at-load", table(["Log", "Pooled", "Histogram", "Network"], rows))


def features(scratch: Path) -> None:
    trace: list[Word] = [
        SHARED / "samples/alibaba-genai-requests.csv",
        "--column=run=exec_time_seconds",
        "--column=arrival=gmt_create",
    ]
    names = ["--column=user=groupId", "--column=program=checkpoint_model_version_id"]
    columns = ["num_inference_steps", "num_images_per_prompt", "predict_type", "num_lora", "prompt_length"]
    extras = [f"--feature={column}" for column in columns]
    rows = []
    for given, flags in {
        "Times only": [],
        "Five features": extras,
        "User and program": names,
        "All": names + extras,
    }.items():
        score = ask("train", *trace, *flags, "-o", scratch / "model")["accuracy"][0]
        gain = ask("compare", *trace, *flags, "--load", 0.8, "--model", scratch / "model")["gain"]
        accuracy = [f"{score['log_likelihood']:.2f}", f"×{score['median_error_factor']:.2f}"]
        rows.append([given, *accuracy, reduction(gain)])
    fill(
        "docs/results.md",
        "features",
        table(["Given", "Log-likelihood", "Median error", "Reduction (95% interval)"], rows),
    )
