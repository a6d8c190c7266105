"""Builds from cold: the whole product, the product without training, and the core crate's tests."""

from pathlib import Path

from timing import ROOT, Figures, run

COMMANDS = {
    "whole": ["build", "--release"],
    "without_training": ["build", "--release", "--no-default-features"],
    "core_tests": ["test", "--package", "turnaround-core"],
}


def build(scratch: Path) -> Figures:
    seconds = {
        name: run("cargo", *words, "--manifest-path", ROOT / "Cargo.toml", "--target-dir", scratch / name).seconds
        for name, words in COMMANDS.items()
    }
    return {
        "seconds": {f"cold_build_{name}": time for name, time in seconds.items()},
        "share_of_the_whole_build": {name: time / seconds["whole"] for name, time in seconds.items()},
    }
