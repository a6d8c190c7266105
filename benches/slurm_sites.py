"""Made-up Slurm sites and their jobs."""

import csv
import random
from pathlib import Path

HOUR, DAY = 3600, 86400
MIXED_SITE = """SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=2000
PriorityType=priority/multifactor
PriorityWeightFairshare=10000
PriorityWeightAge=5000
PriorityMaxAge=2-0
PriorityWeightJobSize=2000
PriorityWeightQOS=3000
PriorityDecayHalfLife=2-0
AccountingStorageEnforce=limits,qos
SchedulerParameters=bf_window=2880,bf_continue
NodeName=c[1-6] CPUs=16 RealMemory=48000
NodeName=b[1-2] CPUs=16 RealMemory=192000 Feature=bigmem Weight=5
NodeName=g[1-3] CPUs=16 RealMemory=96000 Gres=gpu:4 Weight=10
PartitionName=cpu Nodes=c[1-6],b[1-2],g1 Default=YES MaxTime=1-0
PartitionName=gpu Nodes=g[1-3] MaxTime=1-0 PriorityTier=2 TRESBillingWeights="CPU=1,GRES/gpu=8"
"""
MIXED_ACCOUNTS = """add qos express Priority=10 MaxJobsPerUser=2
modify qos normal set MaxTRESPerUser=cpu=64,gres/gpu=6
add account physics Fairshare=30
add account biology Fairshare=20 GrpTRES=cpu=80
add account vision Fairshare=10
add user u0,u3,u6,u9,u12 Account=physics QOS=normal,express DefaultQOS=normal
add user u1,u4,u7,u10,u13 Account=biology QOS=normal,express DefaultQOS=normal
add user u2,u5,u8,u11,u14 Account=vision QOS=normal,express DefaultQOS=normal
"""
# How often each kind of job comes, its usual run time in hours, and its flags with the values to choose from.
MIXED_KINDS = [
    (30, 0.9, "-n {}", [1, 2, 4, 8, 12, 24, 40]),
    (12, 1.3, "-N {} --ntasks-per-node=16", [1, 2, 4]),
    (16, 1.2, "-N 1 -c 4 --mem={}G", [8, 24, 40]),
    (5, 1.5, "-N 1 -c 8 -C bigmem --mem={}G", [80, 150]),
    (4, 0.5, "-c 2 --array=1-{}", [4, 10]),
    (22, 1.3, "-p gpu -N 1 -c 4 --mem=20G --gres=gpu:{}", [1, 1, 2, 4]),
    (11, 0.2, "-q express -N 1 -c {}", [1, 4]),
]


def write_mixed_site(folder: Path, days: float, seed: int) -> None:
    """For scripts/real-slurm: two partitions that overlap, GPUs, memory, and limits. Jobs come in bursts."""
    draw = random.Random(seed)
    folder.mkdir(parents=True)
    (folder / "site.conf").write_text(MIXED_SITE)
    (folder / "accounts.txt").write_text(MIXED_ACCOUNTS)
    with (folder / "jobs.csv").open("w") as file:
        jobs = csv.writer(file)
        jobs.writerow(["arrival_s", "run_s", "user", "flags", "cancel_s"])
        now = 0.0
        while now < days * DAY:
            user = int(15 * draw.random() ** 1.5)
            _, hours, flags, values = draw.choices(MIXED_KINDS, [kind[0] for kind in MIXED_KINDS])[0]
            flags = flags.format(draw.choice(values))
            for _ in range(draw.choice([1, 1, 2, 4])):
                now += draw.uniform(20, 120)
                run = min(hours * HOUR * draw.lognormvariate(0, 0.9), 12 * HOUR)
                minutes = next((limit for limit in (30, 120, 480) if 60 * limit > run * draw.uniform(1.2, 4)), 1440)
                cancel = round(now + draw.uniform(600, 4 * HOUR)) if draw.random() < 0.05 else ""
                jobs.writerow([round(now), round(run), f"u{user}", f"{flags} -t {minutes}", cancel])
            now += draw.expovariate(1 / 1000)


LARGE_SITE = """SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2000
PriorityWeightFairshare=10000
PriorityWeightAge=5000
PriorityWeightJobSize=1000
SchedulerParameters=bf_window=2880,bf_continue
NodeName=c[1-4800] CPUs=64 RealMemory=256000
NodeName=g[1-200] CPUs=64 RealMemory=512000 Gres=gpu:4 Weight=10
PartitionName=cpu Nodes=c[1-4800] Default=YES MaxTime=2-0
PartitionName=gpu Nodes=g[1-200] MaxTime=2-0
"""
# How often each kind of job comes, its partition, and the choices of its CPUs, which fill whole nodes from 64 on.
LARGE_KINDS = [
    (40, "cpu", [1, 4, 8, 16, 32]),
    (32, "cpu", [64, 128, 256]),
    (16, "cpu", [512, 1024, 2048]),
    (2, "cpu", [4096, 8192, 16384]),
    (10, "gpu", [16, 16, 32, 64]),
]


def write_large_site(folder: Path, days: float, seed: int, part: int = 1) -> None:
    """As `slurm export` would, but without starts: 5,000 nodes, 500 users, and 3,000 jobs on an average day.

    The machine is about 90% full. For 25 days in each 91, jobs come at 4.5 times the usual rate.
    With `part`, there are that many times fewer nodes and jobs.
    """
    draw = random.Random(seed)
    folder.mkdir(parents=True)
    (folder / "slurm.conf").write_text(
        LARGE_SITE.replace("4800]", f"{4800 // part}]").replace("200]", f"{200 // part}]")
    )
    with (folder / "jobs.sacct").open("w") as file:
        file.write("JobID|JobName|User|Account|Partition|Submit|ElapsedRaw|TimelimitRaw|AllocTRES\n")
        now, number = 0.0, 0
        while now < days * DAY:
            user = int(500 * draw.random() ** 2)
            _, partition, choices = draw.choices(LARGE_KINDS, [kind[0] for kind in LARGE_KINDS])[0]
            cpus, usual = draw.choice(choices), 2.7 * HOUR * draw.lognormvariate(0, 1)
            minutes = next((limit for limit in (30, 120, 480, 1440) if 60 * limit > usual * draw.uniform(1.5, 6)), 2880)
            gpus = f",gres/gpu={cpus // 16}" if partition == "gpu" else ""
            for _ in range(burst := draw.choice([1, 1, 1, 2, 5, 20])):
                now, number = now + 1, number + 1
                run = min(1 + round(usual * draw.lognormvariate(0, 0.7)), 60 * minutes)
                cells = [
                    number,
                    f"p{user}",
                    f"u{user}",
                    f"a{user % 50}",
                    partition,
                    1_700_000_000 + round(now),
                    run,
                    minutes,
                ]
                file.write(f"{'|'.join(map(str, cells))}|cpu={cpus},node={-(-cpus // 64)}{gpus}\n")
            rate = 1550 / part * (4.5 if 30 <= now / DAY % 91 < 55 else 1)
            now += draw.expovariate(rate / DAY / burst)
