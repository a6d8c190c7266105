"""The emulator beside its peers, and how its cost grows."""

import math
import subprocess
import time
from functools import partial
from pathlib import Path

import simpy_mlfq
from timing import PRODUCT, ROOT, TARGET, Figures, Word, best_of, log, product, run
from traces import read_rows, write_rows

MLFQ = "mlfq:quanta=500ms/1s/2s"
POLICIES = {"fcfs": "fcfs", "srpt": "srpt", "mlfq": MLFQ}
JOBS = 5_000_000
SIMPY_JOBS = 100_000
MANY_CPUS = 1024
RELEASE = "596d820"
# By theory, for M/M/1 at load 0.8.
MEAN_TURNAROUND = {"fcfs": 5.0, "srpt": 2.3528}


def check(found: float, expected: float, what: str) -> None:
    """Both sides must compute the same thing."""
    if abs(found / expected - 1) > 0.1:
        raise SystemExit(f"{what} is {found}, but theory says {expected}")


def check_mlfq(mean_turnaround: float, mean_response: float) -> None:
    """Every blind policy has the mean turnaround of FCFS, so the response must tell them apart.

    The top queue preempts all others. So it is an M/G/1 queue of the run times cut at its quantum, with the wait of
    Pollaczek and Khinchine: 0.11 s, where FCFS has 4 s.
    """
    load, quantum = simpy_mlfq.LOAD, simpy_mlfq.QUANTA[0]
    service, squared = 1 - math.exp(-quantum), 2 * (1 - math.exp(-quantum) * (1 + quantum))
    check(mean_turnaround, MEAN_TURNAROUND["fcfs"], "the MLFQ's mean turnaround")
    check(mean_response, load * squared / (2 * (1 - load * service)), "the MLFQ's mean response")


def streamed(policy: str, program: Path = PRODUCT) -> float:
    result = run(program, "generate", "--jobs", JOBS, "--load", 0.8, "--replay", policy, "--json")
    figures = result.json()["policies"][0]
    if policy == MLFQ:
        check_mlfq(figures["mean_turnaround_s"], figures["mean_response_s"])
    else:
        check(figures["mean_turnaround_s"], MEAN_TURNAROUND[policy], policy)
    return result.seconds / JOBS


def on_many_cpus(policy: str) -> float:
    result = product("generate", "--jobs", JOBS, "--load", 0.8, "--cpus", MANY_CPUS, "--replay", policy, "--json")
    # With so many CPUs, no job waits.
    check(result.json()["policies"][0]["mean_turnaround_s"], 1.0, f"{policy} on {MANY_CPUS} CPUs")
    return result.seconds / JOBS


def queueing_sim(policy: str) -> float:
    seconds, mean = map(float, run(TARGET / "peer/release/queueing-sim-peer", policy, JOBS).output.split())
    check(mean, MEAN_TURNAROUND[policy], policy)
    return seconds / JOBS


def on_simpy() -> float:
    start = time.perf_counter()
    check_mlfq(*simpy_mlfq.mean_turnaround_and_response(SIMPY_JOBS))
    return (time.perf_counter() - start) / SIMPY_JOBS


def speed(scratch: Path) -> Figures:
    trace, stored = scratch / "speed.csv", 1_000_000
    product("generate", "--jobs", stored, "-o", trace)
    cost = best_of(
        9,
        {
            "fcfs": partial(streamed, "fcfs"),
            "queueing_sim_fcfs": partial(queueing_sim, "fcfs"),
            "srpt": partial(streamed, "srpt"),
            "queueing_sim_srpt": partial(queueing_sim, "srpt"),
            "mlfq": partial(streamed, MLFQ),
            "simpy_mlfq": on_simpy,
            **{f"{name}_on_many_cpus": partial(on_many_cpus, policy) for name, policy in POLICIES.items()},
            "mlfq_from_a_file": lambda: product("replay", trace, "--policy", MLFQ).seconds / stored,
        },
    )
    ratios = {
        "fcfs_vs_queueing_sim": cost["queueing_sim_fcfs"] / cost["fcfs"],
        "srpt_vs_queueing_sim": cost["queueing_sim_srpt"] / cost["srpt"],
        "mlfq_vs_simpy": cost["simpy_mlfq"] / cost["mlfq"],
        **{f"{name}_on_many_cpus_vs_one": cost[name] / cost[f"{name}_on_many_cpus"] for name in POLICIES},
    }
    return {"ratios": ratios, "jobs_per_s": {name: 1 / seconds for name, seconds in cost.items()}}


def release(scratch: Path) -> Figures:
    source = run("git", "-C", ROOT, "archive", RELEASE).output
    subprocess.run(["tar", "-x"], input=source, cwd=scratch, check=True)
    build: list[Word] = ["cargo", "build", "--release", "--manifest-path", scratch / "Cargo.toml"]
    run(*build, "--target-dir", TARGET / "released")
    ratios = {}
    for name, policy in POLICIES.items():
        then = partial(streamed, policy, TARGET / "released/release/turnaround")
        cost = best_of(15, {"then": then, "now": partial(streamed, policy)})
        ratios[f"{name}_vs_{RELEASE}"] = cost["then"] / cost["now"]
    return {"ratios": ratios}


def overload(scratch: Path) -> Figures:
    def slower(few: list[Word], many: list[Word]) -> float:
        cost = best_of(3, {"few": lambda: product(*few).seconds, "many": lambda: product(*many).seconds})
        return cost["many"] / cost["few"]

    few, many, growth = scratch / "few.csv", scratch / "many.csv", {}
    for name in ("KTH", "CTC", "HPC2N"):
        product("convert", log(name), "-o", many)
        jobs = read_rows(many)[:50_000]

        def write(jobs: list[dict[str, str]]) -> None:
            write_rows(few, jobs[: len(jobs) // 10])
            write_rows(many, jobs)

        write(jobs)
        growth[f"tune on {name}"] = slower(["tune", few, "--load", 1.5], ["tune", many, "--load", 1.5])
        write([{**job, "arrival_ms": "0"} for job in jobs])
        for predictor in ("best", "histogram"):
            flags = ["--policy", "neural-easy", "--predictor", predictor]
            growth[f"neural-easy on {name}, {predictor}"] = slower(["batch", few, *flags], ["batch", many, *flags])
    product("generate", "--jobs", 2000, "-o", few)
    compare: list[Word] = ["compare", few, "--load", 0.8]
    on_many = slower(compare, [*compare, "--cpus", MANY_CPUS])
    return {"time_for_ten_times_the_jobs": growth, "time_for_many_cpus": {"compare on 2,000 jobs": on_many}}


def growth(scratch: Path) -> Figures:
    model, table = scratch / "growth.safetensors", scratch / "growth.toml"
    policies = ["fcfs", "rr", "las", "mlfq", "mlfq:boost=100ms", "gittins", "sprpt", "neural-mlfq", "sjf", "srpt"]
    policies += ["hrrn", "lottery", "stride", "cfs:latency=1s,min_granularity=200ms", "eevdf:slice=200ms"]
    policies += ["neural-mlfq:max_wait=20s", f"mlfq:table={table}"]
    ratios = {}
    for load in (0.8, 1.5):
        traces = {jobs: scratch / f"growth-{jobs}.csv" for jobs in (100_000, 1_000_000)}
        for jobs, trace in traces.items():
            product("generate", "--jobs", jobs, "--load", load, "--sizes", "lognormal", "-o", trace)
        product("train", traces[100_000], "-o", model)
        product("tune", traces[100_000], "-o", table)
        for policy in policies:
            few, many = (
                min(product("replay", trace, "--policy", policy, "--model", model).seconds for _ in range(2))
                for trace in traces.values()
            )
            ratios[f"{policy.replace(f'mlfq:table={table}', 'mlfq-tuned')} at load {load}"] = many / few
    product("generate", "--jobs", 10_000_000, "-o", scratch / "large.csv")
    memory = product("replay", scratch / "large.csv", "--policy", "mlfq").megabytes
    return {"time_for_ten_times_the_jobs": ratios, "megabytes": {"replay_of_ten_million_jobs": memory}}
