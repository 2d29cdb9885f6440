#!/usr/bin/python3
"""Measures the processor time and the memory that ringmd takes to start from a data file of a given size.

The file holds a simple cubic lattice, a little shaken, with 17 digits to a number. Ids, the rows of Atoms and
those of Velocities are each shuffled apart. It takes 140 bytes an atom of disk.
"""

import argparse
import math
import os
import random
import subprocess
import sys
import tempfile
from array import array
from collections.abc import Iterator
from pathlib import Path

SPACING = 1.1
CASE = """
[system]
file = start.data
[potential]
cutoff = 2.5
[run]
steps = 0
device = cpu
threads = 1
[output]
checkpoint_every = never
"""


def shuffled(count: int, dice: random.Random) -> "array[int]":
    """An array, since a child's peak memory starts at that of its parent."""
    numbers = array("I", range(count))
    dice.shuffle(numbers)
    return numbers


def data_lines(atoms: int) -> Iterator[str]:
    dice = random.Random(1)
    edge = math.ceil(atoms ** (1 / 3))
    yield f"A shuffled lattice\n\n{atoms} atoms\n1 atom types\n"
    for axis in "xyz":
        yield f"0 {edge * SPACING} {axis}lo {axis}hi\n"
    yield "\nAtoms # atomic\n\n"
    for number, site in zip(shuffled(atoms, dice), shuffled(atoms, dice)):
        cell = (site % edge, site // edge % edge, site // edge**2)
        x, y, z = (SPACING * (k + 0.1 * dice.random()) for k in cell)
        yield f"{number + 1} 1 {x:.17g} {y:.17g} {z:.17g} 0 0 0\n"
    yield "\nVelocities\n\n"
    for number in shuffled(atoms, dice):
        x, y, z = (2 * dice.random() - 1 for _ in "xyz")
        yield f"{number + 1} {x:.17g} {y:.17g} {z:.17g}\n"


def measure(program: Path, command: str, folder: Path) -> tuple[float, int]:
    """Seconds of user and system time, and the peak of resident bytes."""
    log = folder / "log.txt"
    with open(log, "w") as file:
        child = subprocess.Popen([program, command, "case.ini"], cwd=folder, stdout=file, stderr=file)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"ringmd {command} failed:\n{log.read_text()}")
    return usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoms", nargs="*", type=int, default=[10**6, 10**7])
    parser.add_argument("--ringmd", type=Path, default=Path(__file__).resolve().parents[1] / "build/ringmd")
    parser.add_argument("--scratch", type=Path, help="the folder for the data file")
    options = parser.parse_args()
    print("| atoms | file, MB | command | CPU seconds | peak memory, MB |\n| --- | --- | --- | --- | --- |")
    for atoms in options.atoms:
        with tempfile.TemporaryDirectory(prefix="ringmd-bench-", dir=options.scratch) as name:
            folder = Path(name)
            (folder / "case.ini").write_text(CASE)
            with open(folder / "start.data", "w") as file:
                file.writelines(data_lines(atoms))
            size = (folder / "start.data").stat().st_size
            for command in ("plan", "run"):
                seconds, peak = measure(options.ringmd.resolve(), command, folder)
                print(f"| {atoms:,} | {size / 1e6:,.0f} | `{command}` | {seconds:.1f} | {peak / 1e6:,.0f} |")


if __name__ == "__main__":
    main()
