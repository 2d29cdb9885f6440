"""Runs programs, and measures the machine around them."""

import os
import re
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from .results import BenchError


def execute(command: Sequence[str], folder: Path | None = None, env: Mapping[str, str] | None = None,
            answer: str = "") -> str:
    """The standard output of a command that must succeed. `answer` is its standard input."""
    try:
        done = subprocess.run(command, cwd=folder, env={**os.environ, **(env or {})},
                              input=answer, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        said = (done.stderr[-2000:] + done.stdout[-1000:]).strip()
        raise BenchError(f"{Path(command[0]).name} exited with {done.returncode}: {said}")
    return done.stdout


def timed(command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None) -> tuple[str, float]:
    """The same, and the seconds of the whole process."""
    start = time.perf_counter()
    output = execute(command, folder, env)
    return output, time.perf_counter() - start


def cpu_property(name: str) -> str:
    found = re.search(rf"^{name}\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else "unknown"


def query_gpus(quantity: str) -> list[str]:
    return execute(["nvidia-smi", f"--query-gpu={quantity}", "--format=csv,noheader,nounits"]).splitlines()


@cache
def gpu_names() -> list[str]:
    try:
        return query_gpus("name")
    except BenchError:
        return []


def describe_machine() -> str:
    return ", ".join([*gpu_names(), f"{len(os.sched_getaffinity(0))} cores of {cpu_property('model name')}"])


class GpuMemoryWatch:
    """The most memory that nvidia-smi shows in use on all GPUs, beyond what was in use on entry."""

    def __init__(self) -> None:
        self._samples = [self._used_bytes()]
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample)
        self._failure: BenchError | None = None

    @staticmethod
    def _used_bytes() -> int:
        return sum(int(mebibytes) << 20 for mebibytes in query_gpus("memory.used"))

    def _sample(self) -> None:
        try:
            while not self._done.wait(0.2):
                self._samples.append(self._used_bytes())
        except BenchError as error:
            self._failure = error

    def __enter__(self) -> "GpuMemoryWatch":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def peak_bytes(self) -> int:
        if self._failure:
            raise self._failure
        peak = max(self._samples) - self._samples[0]
        if peak == 0:
            raise BenchError("nvidia-smi showed no more memory in use during the run than before it")
        return peak


def raw_write_seconds(folder: Path, size: int) -> float:
    """The time to write and fsync one file. Its bytes are random, in case the file system compresses."""
    block = memoryview(os.urandom(min(size, 8 << 20)))
    path = folder / "raw.bin"
    start = time.perf_counter()
    with path.open("wb", buffering=0) as file:
        while size > 0:
            size -= file.write(block[:size])
        os.fsync(file.fileno())
    seconds = time.perf_counter() - start
    path.unlink()
    return seconds
