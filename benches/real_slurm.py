"""Starts a real Slurm with accounting, submits jobs to it on a fast clock, and runs a command beside it.

FOLDER holds `site.conf`, with the nodes, partitions and scheduling settings, and may hold:
  accounts.txt   commands for sacctmgr, one to a line. The users u0 to u499 exist.
  jobs.csv       arrival_s, run_s, user and flags (for sbatch), and perhaps cancel_s.
The command runs when the last job has ended, with Slurm's commands on its PATH.
"""

import argparse
import csv
import os
import re
import shlex
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(os.environ["SLURM_ROOT"])
# Where the cluster's files are, as seen from inside ROOT.
LAB = "/srv"
HOST, USERS, FIRST_UID, GROUP = "lab", 500, 20_000, 100
CLIENTS = ["sacct", "sacctmgr", "sbatch", "scancel", "scontrol", "sdiag", "sinfo", "sprio", "squeue", "sshare"]
# On a fast clock, every usual timeout would pass in a moment.
CONTROLLER = f"""ClusterName=lab SlurmctldHost={HOST} SlurmUser=root AuthType=auth/none CredType=cred/none
StateSaveLocation={LAB}/state SlurmdSpoolDir={LAB}/spool-%n SlurmctldPidFile={LAB}/slurmctld.pid
SlurmdPidFile={LAB}/%n.pid SlurmctldLogFile={LAB}/slurmctld.log SlurmdLogFile={LAB}/slurmd.log SlurmdDebug=error
ProctrackType=proctrack/pgid TaskPlugin=task/none MpiDefault=none SlurmdParameters=config_overrides ReturnToService=2
SlurmdTimeout=0 MessageTimeout=30000 TCPTimeout=30000 BatchStartTimeout=30000
AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost={HOST} GresTypes=gpu
AccountingStorageTRES=gres/gpu"""
DATABASE = f"""DbdHost={HOST} SlurmUser=root AuthType=auth/none PidFile={LAB}/slurmdbd.pid LogFile={LAB}/slurmdbd.log
StorageType=accounting_storage/mysql StorageHost=127.0.0.1 StorageUser=root StorageLoc=slurm"""


def inside(*command: str, user: str = "") -> list[str]:
    identity = [f"--userspec={FIRST_UID + int(user[1:])}:{GROUP}"] if user else []
    return ["/usr/sbin/chroot", *identity, str(ROOT), *command]


def output(*command: str, user: str = "") -> str:
    return subprocess.run(inside(*command, user=user), stdout=subprocess.PIPE, text=True, check=True).stdout


def succeeds(*command: str) -> bool:
    return subprocess.run(inside(*command), capture_output=True).returncode == 0


def start(*command: str) -> None:
    subprocess.Popen(inside(*command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wait_until(what: str, holds: Callable[[], bool], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit(f"never: {what}; see the logs in the folder `cluster`")
        time.sleep(0.2)


def prepare(files: Path) -> None:
    """Gives the Debian tree this cluster's files, users and network. No other process sees the mounts."""
    for folder in ("state", "bin", "etc"):
        (files / folder).mkdir(parents=True)
    users = (f"u{number}:x:{FIRST_UID + number}:{GROUP}::/tmp:/bin/sh\n" for number in range(USERS))
    (files / "passwd").write_text((ROOT / "etc/passwd").read_text() + "".join(users))
    (files / "hosts").write_text(f"127.0.0.1 localhost {HOST}\n")
    mounts = {LAB[1:]: files, "etc/slurm": files / "etc", "etc/passwd": files / "passwd", "etc/hosts": files / "hosts"}
    (ROOT / "etc/hosts").touch()
    for place, source in {**mounts, **{name: Path("/", name) for name in ("dev", "proc", "sys")}}.items():
        subprocess.run(["mount", "--rbind", source, ROOT / place], check=True)
    # Clusters that run at once share the tree, and would give their temporary files the same names.
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", ROOT / "tmp"], check=True)
    socket.sethostname(HOST)
    # Slurm looks up no name on a machine whose only address is 127.0.0.1.
    subprocess.run("ip link set lo up && ip address add 127.0.0.2/8 dev lo", shell=True, check=True)
    commands = {client: inside(f"/usr/bin/{client}") for client in CLIENTS} | {
        "slurmctld": inside("/usr/sbin/slurmctld")
    }
    for name, command in commands.items():
        (files / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (files / "bin" / name).chmod(0o755)


def configure(files: Path, site: str) -> list[str]:
    """Writes the settings, and returns the names of the nodes. Each has a port, and a file for each GPU."""
    settings = files / "etc"
    (settings / "slurm.conf").write_text("\n".join([*CONTROLLER.split(), ""]))
    lines, devices = CONTROLLER.split(), []
    nodes: list[str] = []
    for line in site.splitlines():
        if (named := re.match(r"NodeName=(\S+)", line)) and named[1] != "DEFAULT":
            names = output("scontrol", "show", "hostnames", named[1]).split()
            line += f" NodeHostname={HOST} Port=[{7000 + len(nodes)}-{6999 + len(nodes) + len(names)}]"
            nodes += names
            if gpus := re.search(r"Gres=gpu:(\d+)", line):
                devices.append(f"NodeName={named[1]} Name=gpu File=/dev/tty[1-{gpus[1]}]\n")
        lines.append(line)
    (settings / "slurm.conf").write_text("\n".join([*lines, ""]))
    (settings / "gres.conf").write_text("".join(devices))
    (settings / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
    (settings / "slurmdbd.conf").write_text("\n".join([*DATABASE.split(), ""]))
    (settings / "slurmdbd.conf").chmod(0o600)
    return nodes


def start_accounting() -> None:
    options = ["--no-defaults", "--user=root", f"--datadir={LAB}/database", "--innodb-flush-log-at-trx-commit=0"]
    subprocess.run(inside("mariadb-install-db", *options), capture_output=True, check=True)
    start("/usr/sbin/mariadbd", *options, f"--socket={LAB}/database.socket", "--skip-grant-tables")
    # slurmdbd would create it, but some versions of MariaDB's library then fail on the connection that it uses again.
    create = ["mariadb", "-S", f"{LAB}/database.socket", "-e", "create database slurm"]
    wait_until("MariaDB answers", lambda: succeeds(*create))
    start("/usr/sbin/slurmdbd", "-D")
    wait_until("slurmdbd answers", lambda: succeeds("sacctmgr", "-i", "add", "cluster", "lab"))


def start_cluster(nodes: list[str], speed: float) -> None:
    """Only the controller has the fast clock, so a job sleeps for its run time ÷ the speed."""
    library = next(ROOT.glob("usr/lib/*/faketime/libfaketimeMT.so.1")).relative_to(ROOT)
    start("env", f"LD_PRELOAD=/{library}", f"FAKETIME=+0 x{speed}", "/usr/sbin/slurmctld", "-D")
    for node in nodes:
        start("/usr/sbin/slurmd", "-D", "-N", node)
    wait_until("slurmctld answers", lambda: succeeds("sinfo"))
    wait_until("all nodes are idle", lambda: set(output("sinfo", "--all", "-h", "-o", "%t").split()) == {"idle"})


def submit(jobs: list[dict[str, str]], speed: float) -> None:
    events = [
        (float(job[key]), key, row) for row, job in enumerate(jobs) for key in ("arrival_s", "cancel_s") if job.get(key)
    ]
    ids: dict[int, str] = {}
    began = time.monotonic()
    for moment, key, row in sorted(events):
        time.sleep(max(0, began + moment / speed - time.monotonic()))
        if key == "cancel_s":
            succeeds("scancel", "--state=PENDING", ids[row])
            continue
        job = jobs[row]
        flags = ["--parsable", "--output=/dev/null", "--chdir=/tmp", *shlex.split(job["flags"])]
        ids[row] = output("sbatch", *flags, f"--wrap=sleep {float(job['run_s']) / speed:.3f}", user=job["user"]).strip()


def wait_for_the_end() -> None:
    wait_until("the queue is empty", lambda: not output("squeue", "--all", "-h"), seconds=3600)
    states = ["sacct", "-aXnP", "-o", "State", "-S", "now-1days", "-E", "now+999days"]
    wait_until("slurmdbd knows", lambda: not {"PENDING", "RUNNING"} & set(output(*states).split()))


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/real-slurm", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--speed", type=float, default=600, help="of the controller's clock (default: 600)")
    parser.add_argument("--at-once", action="store_true", help="run the command when the last job has been submitted")
    parser.add_argument("--beside", metavar="LINE", help="a shell line to run before the first job is submitted")
    parser.add_argument("folder", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    folder: Path = arguments.folder.resolve()
    files, accounts, jobs = (folder / name for name in ("cluster", "accounts.txt", "jobs.csv"))
    os.environ.pop("SLURM_CONF", None)
    os.environ["PATH"] += ":/usr/sbin:/usr/bin"
    prepare(files)
    nodes = configure(files, (folder / "site.conf").read_text())
    start_accounting()
    start_cluster(nodes, arguments.speed)
    # Only now has the controller told the database that there are GPUs.
    for command in accounts.read_text().splitlines() if accounts.exists() else []:
        output("sacctmgr", "-i", *shlex.split(command))
    with_clients = {**os.environ, "PATH": f"{files / 'bin'}:{os.environ['PATH']}"}
    if arguments.beside:
        subprocess.run(arguments.beside, shell=True, env=with_clients, check=True)
    if jobs.exists():
        submit(list(csv.DictReader(jobs.read_text().splitlines())), arguments.speed)
    if not arguments.at_once:
        wait_for_the_end()
    raise SystemExit(subprocess.run(arguments.command, env=with_clients).returncode)


if __name__ == "__main__":
    main()
