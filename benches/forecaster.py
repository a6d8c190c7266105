"""The cost of learning."""

from functools import partial
from pathlib import Path

from emulator import on_simpy
from timing import Figures, Word, best_of, log, product


def learning(scratch: Path) -> Figures:
    model, scored, training = scratch / "model", scratch / "scored.csv", scratch / "training.csv"
    whole = product("compare", log("HPC2N"), "--load", 0.8, threads=2)
    product("convert", log("HPC2N"), "--split", "-o", scratch)
    lines = training.read_text().splitlines(keepends=True)
    (scratch / "tenth.csv").write_text("".join(lines[: len(lines) // 10]))
    few, many = (
        product("train", trace, "--holdout", 0, "-o", model).seconds for trace in (scratch / "tenth.csv", training)
    )

    def replay(predictor: str) -> float:
        flags: list[Word] = ["--load", 0.8, "--model", model, "--predictor", predictor]
        result = product("replay", scored, "--policy", "neural-mlfq", *flags, "--json")
        return result.seconds / int(result.json()["jobs"])

    replays = {"neural_mlfq": partial(replay, "gru"), "neural_mlfq_on_the_histogram": partial(replay, "histogram")}
    cost = best_of(9, {**replays, "simpy": on_simpy})
    return {
        "ratios": {f"{name}_vs_simpy": cost["simpy"] / cost[name] for name in replays},
        "jobs_per_s": {f"{name}_from_a_file": 1 / cost[name] for name in replays},
        "time_for_ten_times_the_jobs": {"train": many / few},
        "seconds": {"compare_on_hpc2n": whole.seconds},
        "megabytes": {"compare_on_hpc2n": whole.megabytes},
    }
