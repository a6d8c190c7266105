"""The peer on LightGBM: boosted trees give the chance that a job ends in each bin, if it gets that far.

They start from the back-off histogram's chance, and see what a job declares and its user's, program's and kind's past.
"""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field

import lightgbm
import numpy as np
from numpy.typing import NDArray

BINS = 64
DECAYS = (0.9995, 0.995, 0.95, 0.9, 0.9, 0.9)
PERCENTS = range(1, 100)
# Each gives a row for every bin that it reaches, so this many make over a million.
MOST_JOBS = 40_000
Array = NDArray[np.float64]
Job = dict[str, str]


@dataclass
class History:
    log_runs: list[float] = field(default_factory=list)
    pending: int = 0
    last_submitted: float = math.nan
    last_finisher_submitted: float = math.nan

    def features(self, now: float) -> list[float]:
        recent = self.log_runs[-16:] or [math.nan]
        last = [*[math.nan] * 2, *recent][-3:]
        centre = sum(recent) / len(recent)
        spread = math.sqrt(sum((one - centre) ** 2 for one in recent) / len(recent))
        since = [now - self.last_submitted, now - self.last_finisher_submitted]
        return [*last, centre, max(recent), spread, min(len(self.log_runs), 64), self.pending, *since]


@dataclass
class Jobs:
    """All that was known of each at its arrival. Times in `anchors` are places among the bins."""

    features: Array
    anchors: Array
    chances: Array
    bins: Array

    def part(self, rows: slice) -> "Jobs":
        return Jobs(self.features[rows], self.anchors[rows], self.chances[rows], self.bins[rows])

    def rows(self, jobs: NDArray[np.intp], bins: NDArray[np.intp]) -> tuple[Array, Array]:
        """The inputs for these pairs of a job and a bin, and the histogram's log odds of ending there."""
        reaching = np.cumsum(self.chances[:, ::-1], axis=1)[:, ::-1][jobs, bins]
        hazard = np.clip(self.chances[jobs, bins] / reaching, 1e-5, 1 - 1e-5)
        log_odds = np.log(hazard / (1 - hazard))
        return np.column_stack(
            [bins, log_odds, reaching, self.anchors[jobs] - bins[:, None], self.features[jobs]]
        ), log_odds


def seconds(job: Job, column: str) -> float:
    return float(job.get(f"{column}_ms") or math.nan) / 1000


def observe(jobs: list[Job], low: float, step: float) -> Jobs:
    """Each job is known to have ended from when it would have, had none queued."""

    def place(time: float) -> float:
        return (math.log(time) - low) / step + 1

    counts = defaultdict[object, Array](lambda: np.zeros(BINS))
    histories = defaultdict[object, History](History)
    running: list[tuple[float, int]] = []
    keys: list[list[object]] = []
    features, anchors, chances = [], [], []
    bins = [min(max(int(place(seconds(job, "run"))), 0), BINS - 1) for job in jobs]
    for index, job in enumerate(jobs):
        now = seconds(job, "arrival")
        while running and running[0][0] <= now:
            ended = heapq.heappop(running)[1]
            for key, decay in zip(keys[ended], DECAYS, strict=True):
                counts[key] *= decay
                for offset, share in ((-1, 0.15), (0, 0.7), (1, 0.15)):
                    counts[key][min(max(bins[ended] + offset, 0), BINS - 1)] += share
            for history in (histories[keys[ended][level]] for level in (2, 4, 5)):
                history.log_runs.append(place(seconds(jobs[ended], "run")))
                history.pending -= 1
                history.last_finisher_submitted = seconds(jobs[ended], "arrival")
        user, program, width = job.get("user"), job.get("program"), job.get("width")
        request, limit = job.get("requested_ms") or f"width {width}", place(seconds(job, "requested"))
        named = [(), request, user, (user, request), (user, program or request), (user, program, request, width)]
        keys.append(list(enumerate(named)))
        chance = np.full(BINS, 1 / BINS)
        for level, key in enumerate(keys[index]):
            chance = (counts[key] + 4 * chance) / (counts[key].sum() + 4)
            if level == 2 and 0 <= limit < BINS:
                chance[int(limit)] += 0.95 * chance[int(limit) + 1 :].sum()
                chance[int(limit) + 1 :] *= 0.05
        own = [histories[keys[index][level]] for level in (2, 4, 5)]
        pasts = [history.features(now) for history in own]
        anchors.append([limit, *(time for past in pasts for time in past[:5])])
        features.append(
            [limit, float(width or math.nan), now % 86400, *(other for past in pasts for other in past[5:])]
        )
        chances.append(chance)
        for history in own:
            history.pending, history.last_submitted = history.pending + 1, now
        heapq.heappush(running, (now + seconds(job, "run"), index))
    return Jobs(np.array(features), np.array(anchors), np.array(chances), np.array(bins, dtype=float))


def dataset(jobs: Jobs) -> lightgbm.Dataset:
    indices, bins = np.nonzero(np.arange(BINS) <= jobs.bins[:, None])
    inputs, log_odds = jobs.rows(indices, bins)
    return lightgbm.Dataset(inputs, bins == jobs.bins[indices], init_score=log_odds)


def fit(training: Jobs) -> lightgbm.Booster:
    """Stops by the last 15% of the jobs, as the product does."""
    validation_from = len(training.bins) * 85 // 100
    stride = -(-validation_from // MOST_JOBS)
    earlier, later = (
        training.part(slice(0, validation_from, stride)),
        training.part(slice(validation_from, None, stride)),
    )
    # Many bins have next to no chance at first, and without a penalty the steps there have no bound.
    settings = {
        "objective": "binary",
        "num_leaves": 63,
        "lambda_l2": 100,
        "max_delta_step": 2,
        "num_threads": 1,
        "verbose": -1,
    }
    stopping = lightgbm.early_stopping(10, verbose=False)
    return lightgbm.train(settings, dataset(earlier), 300, [dataset(later)], callbacks=[stopping])


def percentiles(trees: lightgbm.Booster, jobs: Jobs, low: float, step: float) -> list[Array]:
    """In seconds, for each job."""
    found = []
    for start in range(0, len(jobs.bins), 5000):
        some = jobs.part(slice(start, start + 5000))
        inputs, log_odds = some.rows(*np.nonzero(np.ones_like(some.chances)))
        log_odds = log_odds + np.asarray(trees.predict(inputs, raw_score=True, num_threads=1))
        ended = 1 - np.cumprod(1 / (1 + np.exp(log_odds.reshape(-1, BINS))), axis=1)
        for shares in ended:
            places = np.interp(np.array(PERCENTS) / 100, [0, *shares], np.arange(BINS + 1))
            found.append(np.exp(low + step * (places - 1)))
    return found


def bins_of(jobs: list[Job]) -> tuple[float, float]:
    """The log time at which the second bin starts, and the bins' width: those of the product."""
    log_runs = np.log([seconds(job, "run") for job in jobs])
    low = float(np.quantile(log_runs, 0.005)) - 0.7
    return low, (float(log_runs.max()) + 1.4 - low) / (BINS - 2)
