#!/usr/bin/python3
"""Times `ringmd run` on a Lennard-Jones melt, the workload of LAMMPS's own benchmark.

An fcc crystal of density 0.8442 starts at temperature 1.44, with cutoff 2.5, skin 0.3, lists every
20 steps and a timestep of 0.005. Rates are of the time loop, with set-up left out. The drift is the slope
of the energy per atom over the second half of the run. It is large in any code: the potential is not
shifted, and these lists miss pairs.
"""

import argparse
import csv
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

DENSITY = 0.8442
TEMPERATURE = 1.44
CUTOFF = 2.5
SKIN = 0.3
EVERY = 20
TIMESTEP = 0.005
THERMO_EVERY = 100

WORKLOAD = f"""\
[potential]
cutoff = {CUTOFF}
[neighbor]
every = {EVERY}
skin = {SKIN}
[run]
timestep = {TIMESTEP}
[output]
thermo_every = {THERMO_EVERY}
checkpoint_every = never
"""


@dataclass(frozen=True)
class Row:
    """One line of the table. With `cells` of None the atoms come from --data-file."""

    cells: int | None
    steps: int
    settings: Mapping[str, str] = field(default_factory=dict)
    lammps: bool = False
    watch_gpu_memory: bool = False


GPU = {"run.device": "gpu"}
ONE_CORE = {"run.device": "cpu", "run.threads": "1"}
DOUBLE = {"run.precision": "double"}

ROWS = {
    "gpu-256k": Row(40, 10000, GPU),
    "gpu-4m": Row(100, 2000, GPU),
    "gpu-4m-double": Row(100, 2000, GPU | DOUBLE),
    "gpu-32m": Row(200, 1000, GPU, watch_gpu_memory=True),
    "gpu-file": Row(None, 1000, GPU),
    "cpu-32k": Row(20, 1000, ONE_CORE),
    "cpu-32k-double": Row(20, 1000, ONE_CORE | DOUBLE),
    "cpu-32k-lammps": Row(20, 1000, lammps=True),
}


@dataclass
class Measurement:
    row: str
    atoms: int
    steps: int
    precision: str
    seconds: float
    atom_steps_per_second: float
    energy_per_atom: float
    drift: float | None
    stage_seconds: dict[str, float]
    warnings: list[str] = field(default_factory=list)
    peak_memory: dict[str, int] = field(default_factory=dict)
    gpu_bytes_per_atom: float | None = None


class BenchError(Exception):
    """A row could not be measured."""


def execute(command: Sequence[str], folder: Path | None = None) -> str:
    """The standard output of a command that must succeed."""
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise BenchError(f"{command[0]} exited with {done.returncode}:\n{done.stderr}{done.stdout[-1000:]}")
    return done.stdout


def query_gpus(quantity: str) -> list[str]:
    return execute(["nvidia-smi", f"--query-gpu={quantity}", "--format=csv,noheader,nounits"]).splitlines()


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


def drift(steps: Sequence[float], energies: Sequence[float]) -> float | None:
    half = len(steps) // 2
    if len(steps) - half < 2:
        return None
    return statistics.linear_regression(steps[half:], energies[half:]).slope / TIMESTEP


def start_settings(row: Row, options: argparse.Namespace) -> dict[str, str]:
    if row.cells is None:
        if options.data_file is None:
            raise BenchError("this row needs --data-file")
        return {"system.file": str(options.data_file.resolve()), "system.replicate": options.replicate}
    return {
        "system.lattice": "fcc",
        "system.cells": str(row.cells),
        "system.density": str(DENSITY),
        "system.temperature": str(TEMPERATURE),
    }


def measure_ringmd(name: str, steps: int, options: argparse.Namespace, folder: Path) -> Measurement:
    row = ROWS[name]
    (folder / "bench.ini").write_text(WORKLOAD)
    settings = {**start_settings(row, options), "run.steps": str(steps), **row.settings}
    command = [str(options.ringmd.resolve()), "run", "bench.ini", "--quiet"]
    for setting in [*(f"{key}={value}" for key, value in settings.items()), *options.set]:
        command += ["--set", setting]

    gpu_bytes = None
    if row.watch_gpu_memory:
        with GpuMemoryWatch() as watch:
            execute(command, folder)
        gpu_bytes = watch.peak_bytes()
    else:
        execute(command, folder)

    summary = json.loads((folder / "bench.out" / "summary.json").read_text())
    thermo = list(csv.DictReader((folder / "bench.out" / "thermo.csv").read_text().splitlines()))
    energies = [float(line["etotal"]) for line in thermo]
    return Measurement(
        row=name,
        atoms=summary["atoms"],
        steps=summary["step"],
        precision=summary["precision"],
        seconds=summary["seconds"],
        atom_steps_per_second=summary["atom_steps_per_second"],
        energy_per_atom=energies[-1],
        drift=drift([float(line["step"]) for line in thermo], energies),
        stage_seconds=summary["stage_seconds"],
        warnings=summary["warnings"],
        peak_memory=summary["peak_memory"],
        gpu_bytes_per_atom=None if gpu_bytes is None else gpu_bytes / summary["atoms"],
    )


def measure_lammps(name: str, steps: int, folder: Path) -> Measurement:
    """One process, with the fastest pair style in Debian's build."""
    cells = ROWS[name].cells
    commands = [
        f"lattice fcc {DENSITY}",
        f"region crystal block 0 {cells} 0 {cells} 0 {cells}",
        "create_box 1 crystal",
        "create_atoms 1 box",
        "mass 1 1",
        f"velocity all create {TEMPERATURE} 1",
        f"pair_style lj/cut {CUTOFF}",
        "pair_coeff 1 1 1 1",
        f"neighbor {SKIN} bin",
        f"neigh_modify every {EVERY} delay 0 check no",
        f"timestep {TIMESTEP}",
        "fix move all nve",
        f"thermo {THERMO_EVERY}",
        "thermo_style custom step etotal",
        "thermo_modify format float %.10f",
        f"run {steps}",
    ]
    (folder / "bench.in").write_text("\n".join(commands) + "\n")
    log = execute(["lmp", "-sf", "opt", "-in", "bench.in", "-log", "none", "-nocite"], folder)

    loop = re.search(r"^Loop time of (\S+) .* with (\d+) atoms", log, re.MULTILINE)
    thermo = re.findall(r"^ *(\d+) +(-?\d+\.\d+) *$", log, re.MULTILINE)
    if not loop or not thermo:
        raise BenchError(f"LAMMPS's log has no loop time or no energies:\n{log}")
    seconds, atoms = float(loop[1]), int(loop[2])
    energies = [float(energy) for _, energy in thermo]
    stages = re.findall(r"^(\w+) *\|[^|]*\| *([\d.e+-]+) *\|", log, re.MULTILINE)
    return Measurement(
        row=name,
        atoms=atoms,
        steps=steps,
        precision="double",
        seconds=seconds,
        atom_steps_per_second=atoms * steps / seconds,
        energy_per_atom=energies[-1],
        drift=drift([float(step) for step, _ in thermo], energies),
        stage_seconds={stage.lower(): float(time) for stage, time in stages},
    )


def measure(name: str, options: argparse.Namespace) -> Measurement:
    steps = options.steps or ROWS[name].steps
    with tempfile.TemporaryDirectory(prefix="ringmd-bench-") as folder:
        if ROWS[name].lammps:
            return measure_lammps(name, steps, Path(folder))
        return measure_ringmd(name, steps, options, Path(folder))


def describe_machine() -> dict[str, object]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    try:
        gpus = query_gpus("name") if shutil.which("nvidia-smi") else []
    except BenchError:
        gpus = []
    return {"cpu": model[1] if model else "unknown", "cores": len(os.sched_getaffinity(0)), "gpus": gpus}


def format_table(measurements: Iterable[Measurement]) -> str:
    lines = [["row", "atoms", "steps", "atom-steps/s", "energy", "drift", "GPU B/atom", "seconds by stage"]]
    for m in measurements:
        stages = ", ".join(f"{stage} {time:.2f}" for stage, time in m.stage_seconds.items() if time >= 0.005)
        lines.append([
            m.row,
            f"{m.atoms:,}",
            str(m.steps),
            f"{m.atom_steps_per_second:.2e}",
            f"{m.energy_per_atom:.5f}",
            "-" if m.drift is None else f"{m.drift:+.1e}",
            "-" if m.gpu_bytes_per_atom is None else f"{m.gpu_bytes_per_atom:.0f}",
            f"{m.seconds:.2f}: {stages}",
        ])
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), stages])
        for name, *numbers, stages in lines
    )


def select_rows(words: Iterable[str]) -> list[str]:
    """A word is the name of a row, or else the start of some."""
    names = []
    for word in words:
        matches = [word] if word in ROWS else [name for name in ROWS if name.startswith(word)]
        if not matches:
            raise BenchError(f"there is no row called {word}; there are: {' '.join(ROWS)}")
        names += matches
    return names


def parse_options() -> argparse.Namespace:
    built = Path(__file__).resolve().parents[1] / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="+", metavar="ROW", help=f"{', '.join(ROWS)}; or the start of some, such as cpu")
    add("--ringmd", type=Path, default=built / "ringmd", metavar="PROGRAM", help="default: build/ringmd")
    add("--json", type=Path, default=built / "bench.json", metavar="FILE", help="default: build/bench.json")
    add("--steps", type=int, help="instead of each row's own")
    add("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="passed on to ringmd")
    add("--data-file", type=Path, metavar="FILE", help="a LAMMPS data file of this liquid, for gpu-file")
    add("--replicate", default="5", metavar="COPIES", help="of that file on each axis (default: %(default)s)")
    options = parser.parse_args()
    try:
        options.rows = select_rows(options.rows)
    except BenchError as error:
        parser.error(str(error))
    return options


def main() -> int:
    options = parse_options()
    options.json.parent.mkdir(parents=True, exist_ok=True)
    machine = describe_machine()
    measurements: list[Measurement] = []
    failures: dict[str, str] = {}
    for name in options.rows:
        print(f"running {name}", file=sys.stderr)
        try:
            measurements.append(measure(name, options))
        except BenchError as error:
            failures[name] = str(error)
            print(f"{name} failed: {error}", file=sys.stderr)
        # Written after each row, so that a run that is cut short leaves what it has.
        rows = [asdict(measurement) for measurement in measurements]
        report = {"command": sys.argv, "machine": machine, "rows": rows, "failures": failures}
        options.json.write_text(json.dumps(report, indent=2) + "\n")
    print(format_table(measurements))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
