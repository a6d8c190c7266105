"""How fast traces are read."""

import gzip
from functools import partial
from pathlib import Path

from timing import Figures, best_of, log, product, run


def seconds_to_read(trace: Path) -> float:
    return product("inspect", trace, "--json").seconds


def reading(scratch: Path) -> Figures:
    swf, padded = scratch / "swf", scratch / "padded"
    # Line by line, since a child's peak memory starts at that of this process.
    with swf.open("wb") as plain, padded.open("wb") as wide:
        for _ in range(4):
            with gzip.open(log("CEA-Curie")) as lines:
                for line in lines:
                    plain.write(line)
                    wide.write(line.rstrip().ljust(500) + b"\n")
    product("convert", swf, "-o", scratch / "csv_of_a_log")
    product("generate", "--jobs", "4e6", "--load", 0.8, "-o", scratch / "csv_of_three_columns")
    files = [swf, *sorted(scratch.glob("csv_*"))]
    ours = best_of(5, {file.name: partial(seconds_to_read, file) for file in files})
    words = best_of(3, {file.name: partial(lambda file: run("wc", "-w", file).seconds, file) for file in files})
    return {
        "megabytes_per_s": {file.name: file.stat().st_size / 1e6 / ours[file.name] for file in files},
        "ratios": {f"reading_{name}_vs_wc": words[name] / ours[name] for name in ours},
        "megabytes": {f"reading_{file.name}": product("inspect", file).megabytes for file in (swf, padded)},
    }
