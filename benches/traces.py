"""The traces of the results, their models, and CSV files."""

import csv
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any, TypeVar

from timing import PRO_LOG, ask, log, product

LOGS = ["KTH", "CTC", "NASA", "LLNL", "LANL", "HPC2N"]
TRACES = [*LOGS, "Pro-log"]
SEEDS = range(1, 6)
Result = TypeVar("Result")


def trace(name: str) -> Path:
    return PRO_LOG if name == "Pro-log" else log(name)


@cache
def trained(scratch: Path, name: str, seed: int) -> tuple[Path, Any]:
    model = scratch / f"{name}-{seed}.safetensors"
    return model, ask("train", trace(name), "--seed", seed, "-o", model)


def for_each_seed(measure: Callable[[int], Result]) -> list[Result]:
    """Two at a time, since training uses one core."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(measure, SEEDS))


def mean_and_range(values: Sequence[float], digits: int) -> str:
    return f"{mean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: list[dict[str, str]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def scored_rows(scratch: Path, name: str) -> list[dict[str, str]]:
    """Also leaves `training.csv` and `scored.csv` in `scratch`."""
    product("convert", trace(name), "--split", "-o", scratch)
    return read_rows(scratch / "scored.csv")
