"""Backfilling, and a sweep on one core and on two."""

import itertools
import json
from functools import partial
from pathlib import Path

from timing import SHARED, Figures, best_of, log, product


def batch(_scratch: Path) -> Figures:
    def easy() -> float:
        result = product(
            "batch", SHARED / "reference/easy/KTH-SP2.swf.gz", "--holdout", 0, "--policy", "easy", "--json"
        )
        return result.seconds / int(result.json()["jobs"])

    return {
        "jobs_per_s": {"easy_from_a_file": 1 / best_of(9, {"easy": easy})["easy"]},
        "seconds": {
            "every_batch_policy_on_curie": product("batch", log("CEA-Curie"), "--policy", "all", threads=2).seconds,
            "the_same_on_all_its_jobs": product(
                "batch", log("CEA-Curie"), "--policy", "all", "--holdout", 0, threads=2
            ).seconds,
        },
    }


def sweep(scratch: Path) -> Figures:
    lists = {
        "traces": [str(log("KTH")), str(log("NASA"))],
        "policies": ["fcfs", "mlfq", "mlfq-tuned", "gittins", "neural-mlfq"],
        "loads": [0.5, 0.8, 0.95],
        "cpus": [1, 8],
        "seeds": [1, 2],
    }
    plan, folders = scratch / "plan.toml", itertools.count()
    plan.write_text("\n".join(f"{name} = {json.dumps(values)}" for name, values in lists.items()))

    def seconds(threads: int) -> float:
        return product("sweep", plan, "-o", scratch / str(next(folders)), "--threads", threads).seconds

    times = best_of(2, {"one": partial(seconds, 1), "two": partial(seconds, 2)})
    return {
        "ratios": {"sweep_on_two_cores_vs_one": times["one"] / times["two"]},
        "seconds": {"a_finished_sweep": product("sweep", plan, "-o", scratch / "0").seconds},
    }
