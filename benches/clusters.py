"""Backfilling on public logs, and features on a request log."""

from pathlib import Path
from statistics import geometric_mean

from pages import fill, reduction, reduction_against, table
from timing import SHARED, Word, ask, log

AIMED_AT = ["KTH", "CTC", "HPC2N"]
PLAIN, EXPRESS = "neural-easy:express=off,headroom=0", "easy-sorted:express=10min"
POLICIES = [
    "easy",
    "easy++",
    "easy-sorted",
    "neural-easy",
    PLAIN,
    EXPRESS,
    "taylor-correction",
    "sjbf-clairvoyant",
    "recorded",
]


def batch(_scratch: Path) -> None:
    policies = ["--policy=all", f"--policy={PLAIN}", f"--policy={EXPRESS}"]
    results = {name: ask("batch", log(name), *policies) for name in [*AIMED_AT, "LANL", "CEA-Curie"]}
    played = {name: {row["policy"]: row for row in result["policies"]} for name, result in results.items()}

    def cell(names: list[str], policy: str) -> str:
        keys = ("mean_bounded_slowdown", "max_wait_s")
        slowdown, longest = (geometric_mean(played[name][policy][key] for name in names) for key in keys)
        return f"{slowdown:.1f} ({longest / 3600:.0f})"

    groups = {**{name: [name] for name in results}, "First three, geometric mean": AIMED_AT}
    rows = [[f"`{policy}`", *(cell(names, policy) for names in groups.values())] for policy in POLICIES]
    cuts = (reduction_against(result["gain"]) for result in results.values())
    fill("docs/results.md", "batch", table(["Policy", *groups], [*rows, ["Gain of `neural-easy`", *cuts, ""]]))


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
