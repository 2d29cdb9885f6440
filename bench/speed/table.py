"""The results as Markdown. Ratios are made here, so that their two rows may come from different files."""

from collections.abc import Iterator, Mapping, Sequence

from .results import Measurement, Outcome
from .rows import BASELINES, ROWS, Figure

LEGEND = """\
Rates are atom-steps a second of the time loop. The best peer is a stated baseline, measured earlier on one
H100, and a lower bound. The drift is the slope of the energy per atom, less a thermostat's heat, over the
second half of the run, in the case's units. A row that options have altered is not judged."""


def markdown(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])


def scientific(value: float | None, sign: str = "") -> str:
    if value is None:
        return ""
    mantissa, exponent = f"{value:{sign}.2e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def plain(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def verdict(value: float, at_least: float | None, at_most: float | None, altered: bool) -> str:
    if at_least is None and at_most is None:
        return ""
    if altered:
        return "not judged"
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    return "met" if met else "MISSED"


def speed_line(outcome: Outcome, m: Measurement) -> list[str]:
    row = ROWS[outcome.row]
    peer = lead = ""
    if outcome.row in BASELINES and not outcome.altered:
        name, rate = max(BASELINES[outcome.row].items(), key=lambda item: item[1])
        peer, lead = f"{scientific(rate)} ({name})", f"{m.rate / rate:.2f}"
    about = [row.about, m.precision]
    about += ["streamed"] * m.streaming + [m.program] * (m.program != "ringmd")
    return [
        outcome.row, ", ".join(about), f"{m.atoms:,}", f"{m.steps:,}", scientific(m.rate),
        scientific(row.target), verdict(m.rate, row.target, None, outcome.altered), peer, lead,
        scientific(m.drift, "+"),
    ]


def figure_line(figure: Figure, outcome: Outcome, m: Measurement, base: Outcome | None) -> list[str]:
    target = f"at least {figure.at_least:g}" if figure.at_least is not None else ""
    target += f"at most {figure.at_most:g}" if figure.at_most is not None else ""
    shown = ""
    if base is None or base.measurement is None:
        result = f"needs {figure.base}"
    elif base.measurement.device != m.device:
        result = f"{figure.base} ran on another device"
    elif (value := figure.value(m, base.measurement)) is None:
        result = "not measured"
    else:
        shown = plain(value)
        result = verdict(value, figure.at_least, figure.at_most, outcome.altered or base.altered)
    return [outcome.row, figure.label, shown, target, result]


def time_line(outcome: Outcome, m: Measurement) -> list[str]:
    stages = ", ".join(f"{stage} {time:.2f}" for stage, time in m.stage_seconds.items() if time >= 0.005)
    return [
        outcome.row,
        f"{m.energies[-1][1]:.5f}" if m.energies else "",
        "" if m.temperature is None else f"{m.temperature:.4g}",
        f"{m.process_seconds:.2f}",
        "" if m.setup_seconds is None else f"{m.setup_seconds:.2f}",
        f"{m.seconds:.2f}",
        stages,
    ]


def notes(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for machine in dict.fromkeys(outcome.machine for outcome in outcomes):
        if names := [o.row for o in outcomes if o.machine == machine and o.measurement]:
            yield f"On {machine}: {', '.join(names)}."
    for outcome in outcomes:
        if outcome.skipped:
            yield f"{outcome.row} was SKIPPED: {outcome.skipped}"
        if outcome.failed:
            yield f"{outcome.row} FAILED: {' '.join(outcome.failed.split())}"


def format_tables(outcomes: Mapping[str, Outcome]) -> str:
    ordered = [outcomes[name] for name in ROWS if name in outcomes]
    measured = [(outcome, outcome.measurement) for outcome in ordered if outcome.measurement]
    tables = {
        ("row", "case", "atoms", "steps", "rate", "target", "result", "best peer", "times that", "drift"):
            [speed_line(outcome, m) for outcome, m in measured if m.steps],
        ("row", "figure", "value", "target", "result"):
            [figure_line(figure, outcome, m, outcomes.get(figure.base or outcome.row))
             for outcome, m in measured for figure in ROWS[outcome.row].figures],
        ("row", "last energy", "last temperature", "process, s", "set-up, s", "loop, s", "stages, s"):
            [time_line(outcome, m) for outcome, m in measured],
    }
    parts = [LEGEND, *(markdown(header, lines) for header, lines in tables.items() if lines)]
    return "\n\n".join([*parts, "\n".join(f"- {note}" for note in notes(ordered))]) + "\n"
