"""Rewrites the measured tables of the docs. All sections take about an hour and a half on two cores."""

import argparse
import tempfile
from pathlib import Path

import clusters
import forecasts
import learning
import linux
import maste
import own_slurm
import peer_forecasts
import real_advice

SECTIONS = [
    learning.headline,
    learning.makespan,
    forecasts.accuracy,
    forecasts.sets,
    forecasts.extrapolation,
    peer_forecasts.peer,
    learning.guard,
    learning.ablation,
    learning.grid,
    linux.linux,
    maste.paper,
    clusters.batch,
    clusters.batch_at_load,
    clusters.features,
    own_slurm.fidelity,
    own_slurm.advice,
    own_slurm.eta,
    real_advice.real_advice,
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/evaluate", description=__doc__)
    parser.add_argument("sections", nargs="*", default="all", choices=[*(one.__name__ for one in SECTIONS), "all"])
    chosen = parser.parse_args().sections
    with tempfile.TemporaryDirectory() as scratch:
        for section in SECTIONS:
            if section.__name__ in chosen or ("all" in chosen and section is not real_advice.real_advice):
                print(section.__name__, flush=True)
                section(Path(scratch))


if __name__ == "__main__":
    main()
