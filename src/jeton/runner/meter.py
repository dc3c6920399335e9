"""Watches a child from outside, and says when it has gone past a limit."""

import time
from contextlib import suppress
from typing import Literal, Protocol

import psutil

INTERVAL = 0.05
MAX_THREADS = 64
# One endless function is met again by each cell and check that calls it. After this many waits of
# the full time limit, the limit is divided, so that such a notebook does not cost minutes.
FULL_WAITS, DIVISOR = 3, 4

Cause = Literal["time", "budget", "memory", "disk", "threads", "crash", "exit", "garbage", "reply"]


class Limits(Protocol):
    """The course's settings that the runner obeys."""

    @property
    def cpu_seconds(self) -> float: ...
    @property
    def total_cpu_seconds(self) -> float: ...
    @property
    def wall_seconds(self) -> float: ...
    @property
    def memory_mb(self) -> int: ...
    @property
    def disk_mb(self) -> float: ...
    @property
    def output_kb(self) -> float: ...
    @property
    def reply_mb(self) -> float: ...


class Stopped(Exception):
    """The child was ended during a cell or a call."""

    def __init__(self, cause: Cause, limit: float = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.limit = limit


class Meter:
    """The time that one submission has used, over all its children.

    Time is CPU time, so a busy machine costs a student nothing. Time spent asleep counts too,
    or a notebook that waits for ever would hold a worker until the wall-clock backstop.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._deadline = time.monotonic() + limits.wall_seconds
        self._total = self._step = self._cpu = self._sampled = 0.0
        self._overruns = 0
        self._fresh = True

    def follow(self, pid: int) -> None:
        self._process = psutil.Process(pid)
        self._cpu = 0.0
        self._sampled = time.monotonic()

    def start_step(self) -> None:
        """Begin a cell or a call, unless the submission has used all its time."""
        self._step, self._fresh = 0.0, True
        self._check_budget()

    def cpu_seconds(self) -> float:
        """The CPU time of the present child."""
        times = self._process.cpu_times()
        return times.user + times.system

    def watch(self) -> None:
        """Raise Stopped past a limit. It looks at the child at most every INTERVAL."""
        now = time.monotonic()
        elapsed = now - self._sampled
        if elapsed >= INTERVAL:
            self._sampled = now
            with suppress(psutil.Error), self._process.oneshot():
                self._sample(min(elapsed, 2 * INTERVAL))
            self._check_budget()

    def _sample(self, elapsed: float) -> None:
        cpu = self.cpu_seconds()
        spent, self._cpu = cpu - self._cpu, cpu
        if not self._fresh:  # The first sample of a step also covers the steps before it.
            if not spent and self._process.status() in (
                psutil.STATUS_SLEEPING,
                psutil.STATUS_STOPPED,
            ):
                spent = elapsed
            self._step += spent
        self._total += spent
        self._fresh = False
        allowed = self._limits.cpu_seconds / (1 if self._overruns < FULL_WAITS else DIVISOR)
        if self._step > allowed:
            self._overruns += 1
            raise Stopped("time", allowed)
        if self._process.num_threads() > MAX_THREADS:
            raise Stopped("threads", MAX_THREADS)
        if psutil.LINUX:
            written = self._process.io_counters()
            if max(written.write_chars, written.write_bytes) > self._limits.disk_mb * 1e6:
                raise Stopped("disk", self._limits.disk_mb)

    def _check_budget(self) -> None:
        if self._total > self._limits.total_cpu_seconds:
            raise Stopped("budget", self._limits.total_cpu_seconds)
        if time.monotonic() > self._deadline:
            raise Stopped("budget", self._limits.wall_seconds)
