"""The peer on SimPy: a preemptive MLFQ on one CPU, with one event for each arrival and each slice.

It keeps the same totals as the product: turnaround, response, slowdown and switches.
"""

import random
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass

import simpy

QUANTA = (0.5, 1.0, 2.0)
LOAD = 0.8
Process = Generator[simpy.Event, None, None]


@dataclass(slots=True)
class Job:
    arrival: float
    run: float
    left: float
    quantum_left: float


class Machine:
    def __init__(self, jobs: int) -> None:
        self.env = simpy.Environment()
        self.queues: list[deque[Job]] = [deque() for _ in QUANTA]
        self.running_level = 0
        self.idle: simpy.Event | None = None
        self.total_turnaround = self.total_response = self.total_slowdown = 0.0
        self.switches = 0
        self.env.process(self.arrive(jobs))
        self.cpu = self.env.process(self.serve())

    def arrive(self, jobs: int) -> Process:
        draw = random.Random(1).expovariate
        for _ in range(jobs):
            yield self.env.timeout(draw(LOAD))
            run = draw(1.0)
            self.queues[0].append(Job(self.env.now, run, run, QUANTA[0]))
            if self.idle is not None:
                self.idle.succeed()
                self.idle = None
            elif self.running_level > 0:
                self.cpu.interrupt()

    def serve(self) -> Process:
        env, queues = self.env, self.queues
        last: Job | None = None
        while True:
            for level, queue in enumerate(queues):
                if queue:
                    self.running_level = level
                    break
            else:
                self.idle = env.event()
                yield self.idle
                continue
            job, start = queue[0], env.now
            if job is not last:
                self.switches += 1
                last = job
            if job.left == job.run:
                self.total_response += start - job.arrival
            try:
                yield env.timeout(min(job.left, job.quantum_left))
            except simpy.Interrupt:
                job.left -= env.now - start
                job.quantum_left -= env.now - start
                continue
            queue.popleft()
            if job.left <= job.quantum_left:
                turnaround = env.now - job.arrival
                self.total_turnaround += turnaround
                self.total_slowdown += turnaround / job.run
            else:
                level = min(level + 1, len(QUANTA) - 1)
                job.left -= job.quantum_left
                job.quantum_left = QUANTA[level]
                queues[level].append(job)


def mean_turnaround_and_response(jobs: int) -> tuple[float, float]:
    machine = Machine(jobs)
    machine.env.run()
    return machine.total_turnaround / jobs, machine.total_response / jobs
