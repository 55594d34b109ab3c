"""Timing, peak memory, and the course that is measured."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from cs231n._support.paths import COURSE_ROOT
from cs231n.instructor.authoring.registry import load_registry

REGISTRY = load_registry(COURSE_ROOT)

PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure_seconds(job: Callable[[], Any], repeats: int = 3, warm_up: bool = True) -> float:
    """The median time of `job`."""
    times = []
    for _ in range(repeats + warm_up):
        start_time = time.perf_counter()
        job()
        times.append(time.perf_counter() - start_time)
    return statistics.median(times[warm_up:])


def compare_timings(jobs: dict[str, Callable[[], Any]], rounds: int = 5) -> dict[str, float]:
    """Median times, interleaved so that machine load affects all jobs. The first is ours."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            time.sleep(0.2)  # lets the last library's threads stop spinning
            times[name].append(measure_seconds(job, repeats=1, warm_up=False))
    medians = {name: statistics.median(values[1:]) for name, values in times.items()}
    for name, value in medians.items():
        print_timing(name, value, f"{value / next(iter(medians.values())):.2f}x ours")
    return medians


def measure_command(*args: object, **options: Any) -> tuple[float, float]:
    """Seconds for `python *args`, and the peak GB of its largest process."""
    start_time = time.perf_counter()
    # A fresh parent measures it, because a child's peak starts from that of this large process.
    arguments = [sys.executable, "-c", PEAK_MEMORY_SCRIPT, sys.executable, *map(str, args)]
    options["env"] = os.environ | options.get("env", {})
    peak_memory = int(subprocess.check_output(arguments, **options))
    return time.perf_counter() - start_time, peak_memory / (
        1e9 if sys.platform == "darwin" else 1e9 / 1024
    )


def print_timing(name: str, elapsed: float, note: str = "") -> None:
    print(f"  {name:<58}{elapsed:>9.4g} s  {note}", flush=True)
