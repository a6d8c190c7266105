"""Running and timing the product and its peers."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
PRODUCT = TARGET / "release" / "turnaround"
SHARED = ROOT.parent / "shared"
PRO_LOG = ROOT / "data/pro-log.csv"
Word = str | int | float | Path
Figures = dict[str, dict[str, float]]


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: bytes

    def json(self) -> Any:
        return json.loads(self.output)


def run(*command: Word, threads: int = 1) -> Run:
    """The wall time and peak memory of a whole process."""
    start = time.perf_counter()
    environment = {**os.environ, "RAYON_NUM_THREADS": str(threads)}
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(words)}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def product(*arguments: Word, threads: int = 1) -> Run:
    return run(PRODUCT, *arguments, threads=threads)


def best_of(rounds: int, contestants: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """The least time of each. They take turns, so that a noisy spell slows all alike."""
    times = [{name: measure() for name, measure in contestants.items()} for _ in range(rounds)]
    return {name: min(one[name] for one in times) for name in contestants}


def ask(*arguments: Word) -> Any:
    """A command's JSON, computed on all cores."""
    return product(*arguments, "--json", threads=0).json()


def log(name: str) -> Path:
    """A log of the Parallel Workloads Archive, by the start of its name."""
    for path in SHARED.glob(f"logs/{name}*.swf.gz"):
        return path
    raise SystemExit(f"no log {name} in {SHARED / 'logs'}")
