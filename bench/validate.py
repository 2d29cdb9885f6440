#!/usr/bin/python3
"""Checks `ringmd run` against published values, and prints a Markdown table.

A figure passes if it is within its tolerance and its standard error is under half of that. The exit status is
1 if any figure misses, or if any run fails or warns. The sources are listed in bench/validation/rows.py.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field
from math import floor, log10
from pathlib import Path

from validation.estimates import Estimate, estimate, read_table
from validation.rows import Row, Target, all_rows


@dataclass(frozen=True)
class Figure:
    quantity: str
    mean: float
    error: float
    expected: float
    source: str
    tolerance: float
    verdict: str


@dataclass
class Outcome:
    row: str
    atoms: int = 0
    steps: int = 0
    device: str = ""
    precision: str = ""
    seconds: float = 0
    figures: list[Figure] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.problems and all(figure.verdict == "ok" for figure in self.figures)


def judge(target: Target, found: Estimate, source: str, quick: bool) -> Figure:
    tolerance = target.quick_tolerance if quick else target.tolerance
    if not abs(found.mean - target.expected) <= tolerance:
        verdict = "MISS"
    else:
        verdict = "ok" if found.error < tolerance / 2 else "NOISY"
    source = "exact" if target.exact else source
    return Figure(target.quantity, found.mean, found.error, target.expected, source, tolerance, verdict)


def case_text(row: Row, options: argparse.Namespace) -> str:
    settings = {
        **row.settings,
        "run.steps": row.settle + 1000 * max(round(row.sample * options.scale / 1000), 1),
        "run.device": "cpu" if row.small and options.device == "auto" else options.device,
        "output.average_from": row.settle,
        "output.checkpoint_every": 0,
    }
    if row.small or options.size == "quick":
        settings["run.threads"] = 1
    sections: dict[str, str] = {}
    for name, value in settings.items():
        section, key = name.rsplit(".", 1)
        sections[section] = sections.get(section, "") + f"{key} = {value}\n"
    return "\n".join(f"[{section.replace('.', ' ')}]\n{lines}" for section, lines in sections.items())


def simulate(row: Row, options: argparse.Namespace, folder: Path) -> Path:
    """Returns the output directory."""
    case, directory = folder / f"{row.name}.ini", folder / f"{row.name}.out"
    case.write_text(case_text(row, options))
    command = [str(options.ringmd.resolve()), "run", str(case), "--quiet", "--overwrite"]
    for setting in [*options.set, f"output.directory={directory}"]:
        command += ["--set", setting]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise ValueError(f"ringmd exited with {done.returncode}: {done.stderr.strip()}")
    return directory


def validate(row: Row, options: argparse.Namespace, folder: Path) -> Outcome:
    """A run that was stopped early, as by run.wall_time, is judged on the steps that it made."""
    outcome = Outcome(row.name)
    try:
        directory = simulate(row, options, folder)
        summary = json.loads((directory / "summary.json").read_text())
        outcome.atoms, outcome.steps, outcome.seconds = summary["atoms"], summary["step"], summary["seconds"]
        outcome.device, outcome.precision = summary["device_name"], summary["precision"]
        outcome.problems += summary["warnings"]
        series = row.series(directory, read_table(directory / "thermo.csv", row.settle))
        for target in row.targets:
            found = estimate(series[target.quantity])
            outcome.figures.append(judge(target, found, row.source, options.size == "quick"))
    except (OSError, ValueError) as error:
        outcome.problems.append(str(error))
    return outcome


def format_table(outcomes: Iterable[Outcome]) -> str:
    lines = [["row", "atoms", "steps", "quantity", "ringmd", "expected", "source", "tolerance", "result"]]
    lines.append(["---"] * len(lines[0]))
    for outcome in outcomes:
        run = [outcome.row, f"{outcome.atoms:,}", f"{outcome.steps:,}"]
        for figure in outcome.figures:
            digits = max(1 - floor(log10(figure.error or 1)), 0)
            found = f"{figure.mean:.{digits}f} ± {figure.error:.{digits}f}"
            expected = [f"{figure.expected:g}", figure.source, f"{figure.tolerance:.2g}"]
            lines.append([*run, figure.quantity, found, *expected, figure.verdict])
            run = [""] * len(run)
        if outcome.problems:
            lines.append([*run, *[""] * 5, "FAILED"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def select_rows(words: Sequence[str], rows: Sequence[Row]) -> list[Row]:
    """A word is the name of a row, or else the start of some."""
    names = [row.name for row in rows]
    chosen = set() if words else set(names)
    for word in words:
        matches = [word] if word in names else [name for name in names if name.startswith(word)]
        if not matches:
            raise ValueError(f"there is no row called {word}; there are: {' '.join(names)}")
        chosen.update(matches)
    return [row for row in rows if row.name in chosen]


def parse_options() -> argparse.Namespace:
    built = Path(__file__).resolve().parents[1] / "build"
    names = ", ".join(row.name for row in all_rows(quick=False))
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"{names}; or the start of some, such as slab (default: all)")
    add("--ringmd", type=Path, default=built / "ringmd", metavar="PROGRAM", help="default: build/ringmd")
    add("--json", type=Path, default=built / "validate.json", help="default: build/validate.json")
    add("--device", default="auto", help="as run.device, but auto leaves the variance rows to the CPU")
    add("--size", choices=["full", "quick"], default="full", help="quick: small runs, with wide tolerances")
    add("--scale", type=float, default=1, help="a factor on the steps that are averaged")
    add("--jobs", type=int, default=1, help="how many runs at once (default: %(default)s)")
    add("--keep", type=Path, metavar="FOLDER", help="write the cases and their results here, and keep them")
    add("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="passed on to ringmd")
    options = parser.parse_args()
    if options.jobs < 1 or not 0 < options.scale < 1e6:
        parser.error("--jobs must be at least 1, and --scale above 0 and below 1e6")
    try:
        options.rows = select_rows(options.rows, all_rows(options.size == "quick"))
    except ValueError as error:
        parser.error(str(error))
    return options


def validate_all(options: argparse.Namespace, folder: Path) -> list[Outcome]:
    finished: dict[str, Outcome] = {}
    outcomes: list[Outcome] = []
    pool = ThreadPoolExecutor(options.jobs)
    try:
        for future in as_completed([pool.submit(validate, row, options, folder) for row in options.rows]):
            outcome = future.result()
            finished[outcome.row] = outcome
            verdict = "passed" if outcome.passed else "failed"
            print(f"{outcome.row} {verdict} in {outcome.seconds:.1f} s", *outcome.problems, sep="\n  ",
                  file=sys.stderr)
            # Written after each row, so that a run that is cut short leaves what it has.
            outcomes = [finished[row.name] for row in options.rows if row.name in finished]
            report = {"command": sys.argv, "rows": [asdict(done) for done in outcomes]}
            options.json.write_text(json.dumps(report, indent=2) + "\n")
    finally:
        pool.shutdown(cancel_futures=True)
    return outcomes


def main() -> int:
    options = parse_options()
    options.json.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="ringmd-validate-") as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        outcomes = validate_all(options, folder)
    print(format_table(outcomes))
    return 0 if all(outcome.passed for outcome in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
