"""The network beside LightGBM, on the same jobs and under the same measures."""

import time
from pathlib import Path
from statistics import geometric_mean, mean

import boosted_hazards
from pages import fill, table
from timing import product
from traces import LOGS, read_rows, scored_rows, trace, write_rows


def side_by_side(scratch: Path, name: str) -> list[float]:
    """Pairs of the network's figure and the peer's for each measure; then the peer's two times ÷ the network's."""
    scored, training = scored_rows(scratch, name), read_rows(scratch / "training.csv")
    bins = boosted_hazards.bins_of(training)
    jobs = boosted_hazards.observe([*training, *scored], *bins)
    start = time.perf_counter()
    trees = boosted_hazards.fit(jobs.part(slice(len(training))))
    fitted = time.perf_counter()
    found = boosted_hazards.percentiles(trees, jobs.part(slice(len(training), None)), *bins)
    forecast = time.perf_counter()
    columns = [f"p{percent}_s" for percent in boosted_hazards.PERCENTS]
    rows = (dict(zip(columns, (f"{one:.6g}" for one in times), strict=True)) for times in found)
    write_rows(scratch / "peer.csv", [{"job": job["job"], **row} for job, row in zip(scored, rows, strict=True)])

    model = scratch / "model"
    trained = product(
        "train", trace(name), "--forecasts", scratch / "peer.csv", "--predictor=gru", "-o", model, "--json"
    )
    replayed = product("replay", scratch / "scored.csv", "--model", model, "--policy=sprpt:predictor=forecast")
    scores = {score["predictor"]: score for score in trained.json()["accuracy"]}
    keys = ("log_likelihood", "rough_log_likelihood", "median_error_factor")
    figures = [scores[side][key] for key in keys for side in ("network", "external")]
    return [*figures, (fitted - start) / trained.seconds, (forecast - fitted) / replayed.seconds]


def peer(scratch: Path) -> None:
    figures = {name: side_by_side(scratch, name) for name in LOGS}
    columns = list(zip(*figures.values(), strict=True))
    figures["Mean"] = [*map(mean, columns[:4]), *map(geometric_mean, columns[4:])]
    form = "{:.2f}, {:.2f}|{:.2f}, {:.2f}|×{:.2f}, ×{:.2f}|{:.1f}|{:.0f}"
    rows = ([name, *form.format(*values).split("|")] for name, values in figures.items())
    header = ["Log", "Log-likelihood", "Within ±15%", "Median error", "Time to train", "Time to forecast"]
    fill("docs/results.md", "peer", table(header, rows))
