"""The page on the neural MLFQ paper."""

from pathlib import Path
from typing import Any

from pages import fill, reduction, table
from timing import PRO_LOG, Word, ask, best_of, product

PAGE = "docs/paper.md"
POLICIES = ["dtq-rnn", "dtq-rnn:proposals=random", "dtq-rnn:proposals=random,rounds=10", "neural-mlfq"]
OPPONENTS = ["dtq", "mlfq", "mlfq-tuned"]


def errors(score: Any) -> list[str]:
    return [f"{score[f'median_error_from_{source}_bursts']:.1%}" for source in ("true", "forecast")]


def paper(scratch: Path) -> None:
    flags = [*(f"--policy={policy}" for policy in POLICIES), *(f"--against={policy}" for policy in OPPONENTS)]
    gains = {(gain["policy"], gain["against"]): gain for gain in ask("compare", "--together", 9, *flags)["gains"]}
    rows = [[f"`{policy}`", *(reduction(gains[policy, other]) for other in OPPONENTS)] for policy in POLICIES]
    fill(PAGE, "reductions", table(["Policy", *(f"Against `{other}`" for other in OPPONENTS)], rows))

    found = ask("paper")
    searched = [row for row in found["reductions"] if (row["policy"], row["against"]) == ("dtq-rnn", "dtq")]
    rows = [[f"`dtq-rnn` against `dtq`, {row['programs']} programs", reduction(row)] for row in searched]
    correlations = ", ".join(f"{name} {value:+z.2f}" for name, value in found["rank_correlations"].items())
    rows.append(["Rank correlation of a set's gain with its deviation of", correlations])
    fill(PAGE, "experiment", table(["Figure", "Value"], rows))

    rows = []
    for optimiser in ("lm", "adam"):
        command: list[Word] = [
            "train",
            PRO_LOG,
            "--network",
            "elman",
            "--optimiser",
            optimiser,
            "-o",
            scratch / "elman",
        ]
        report = ask(*command)
        best = report["elman"]["best_epoch"]

        def train(command: list[Word] = command, best: int = best) -> float:
            return product(*command, "--epochs", best).seconds

        seconds = best_of(3, {"train": train})["train"]
        rows.append([report["elman"]["optimiser"], str(best), f"{seconds:.2f} s", *errors(report["set_accuracy"][0])])
    rows.append(["A linear fit", "", "", *errors(report["set_accuracy"][1])])
    fill(PAGE, "elman", table(["Method", "Best epoch", "Time", "From true bursts", "From forecast bursts"], rows))
