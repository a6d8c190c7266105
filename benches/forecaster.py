"""The cost of learning."""

from pathlib import Path

from emulator import on_simpy
from timing import Figures, best_of, log, product


def learning(scratch: Path) -> Figures:
    model, scored, training = scratch / "model", scratch / "scored.csv", scratch / "training.csv"
    whole = product("compare", log("HPC2N"), "--load", 0.8, threads=2)
    product("convert", log("HPC2N"), "--split", "-o", scratch)
    lines = training.read_text().splitlines(keepends=True)
    (scratch / "tenth.csv").write_text("".join(lines[: len(lines) // 10]))
    few, many = (
        product("train", trace, "--holdout", 0, "-o", model).seconds for trace in (scratch / "tenth.csv", training)
    )

    def replay() -> float:
        result = product("replay", scored, "--load", 0.8, "--policy", "neural-mlfq", "--model", model, "--json")
        return result.seconds / int(result.json()["jobs"])

    cost = best_of(9, {"neural_mlfq_from_a_file": replay, "simpy": on_simpy})
    return {
        "ratios": {"neural_mlfq_vs_simpy": cost["simpy"] / cost["neural_mlfq_from_a_file"]},
        "jobs_per_s": {"neural_mlfq_from_a_file": 1 / cost["neural_mlfq_from_a_file"]},
        "time_for_ten_times_the_jobs": {"train": many / few},
        "seconds": {"compare_on_hpc2n": whole.seconds},
        "megabytes": {"compare_on_hpc2n": whole.megabytes},
    }
