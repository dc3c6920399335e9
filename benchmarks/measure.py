"""Timing a command, with the memory of all its processes."""

import os
import subprocess
import sysconfig
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    """Of the whole machine, so that no process is missed. The machine must be otherwise idle."""
    peak_mb: float
    stolen: float
    """The share of the cores' time that a virtual machine's host gave to others."""


def run(folder: Path, *command: object, memory: bool = False) -> Cost:
    """Time a command. With `memory`, also sum its proportional set sizes every 2 seconds."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    log = folder / "benchmark.log"
    start, cpu, peak, stolen = time.perf_counter(), _cpu_seconds(), 0, _stolen()
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdout=output,
            stderr=output,
        )
        while process.returncode is None:
            try:
                process.wait(2 if memory else None)
            except subprocess.TimeoutExpired:
                peak = max(peak, _memory(psutil.Process(process.pid)))
    if process.returncode not in (0, 1) or (process.returncode and "export" not in command):
        raise SystemExit(f"{command} failed:\n{log.read_text()[-3000:]}")
    seconds = time.perf_counter() - start
    return Cost(seconds, _cpu_seconds() - cpu, peak / 1e6, (_stolen() - stolen) / seconds)


def _cpu_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def _stolen() -> float:
    return getattr(psutil.cpu_times(), "steal", 0.0) / (os.cpu_count() or 1)


def _memory(parent: psutil.Process) -> int:
    total = 0
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total
