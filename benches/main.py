"""Benchmarks. Each ratio comes from runs side by side, and is above 1 when the product is faster."""

import argparse
import json
import tempfile
from pathlib import Path

import building
import emulator
import forecaster
import live
import live_slurm
import own_slurm
import reading
import sweeps
from timing import Figures

SECTIONS = {
    "speed": emulator.speed,
    "release": emulator.release,
    "growth": emulator.growth,
    "overload": emulator.overload,
    "learning": forecaster.learning,
    "reading": reading.reading,
    "live": live.live,
    "overhead": live.overhead,
    "batch": sweeps.batch,
    "slurm": own_slurm.speed,
    "advice": live_slurm.speed,
    "sweep": sweeps.sweep,
    "build": building.build,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("sections", nargs="*", default="speed", choices=[*SECTIONS, "all"])
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    figures: Figures = {}
    for name, section in SECTIONS.items():
        if name in arguments.sections or "all" in arguments.sections:
            with tempfile.TemporaryDirectory() as scratch:
                for group, values in section(Path(scratch)).items():
                    figures.setdefault(group, {}).update(values)
    if arguments.json:
        print(json.dumps(figures, indent=2))
        return
    for group, values in figures.items():
        print(group.replace("_", " "))
        for name, value in values.items():
            print(f"  {name:<44}{value:>14,.{2 if value < 1000 else 0}f}")


if __name__ == "__main__":
    main()
