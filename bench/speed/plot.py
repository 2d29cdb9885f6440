"""The rate of workload A against its size."""

import importlib
from collections.abc import Mapping
from pathlib import Path

from .results import Outcome, Unavailable
from .rows import BASELINES, ROWS

PEER_STYLES = {"LAMMPS": ("s--", "tab:orange"), "GROMACS": ("^--", "tab:green")}


def draw(outcomes: Mapping[str, Outcome], path: Path) -> None:
    sizes = {name: 4 * row.cells**3 for name, row in ROWS.items() if row.plotted}
    measured = [m for name in sizes if name in outcomes and (m := outcomes[name].measurement)]
    if not measured:
        raise Unavailable("none of its rows was measured")
    try:
        figure = importlib.import_module("matplotlib.figure").Figure(figsize=(7, 4.2), layout="constrained")
    except ImportError as error:
        raise Unavailable("matplotlib is not installed") from error
    axes = figure.subplots()

    for device in dict.fromkeys(m.device for m in measured):
        points = sorted((m.atoms, m.rate / 1e9) for m in measured if m.device == device)
        axes.plot(*zip(*points), "o-", label=f"ringmd, {device}")
    for m in measured:
        if m.streaming:
            axes.annotate("streamed", (m.atoms, m.rate / 1e9), (0, -16), textcoords="offset points",
                          ha="center", fontsize="small")
    for peer, (style, colour) in PEER_STYLES.items():
        points = [(sizes[name], BASELINES[name][peer] / 1e9) for name in sizes
                  if peer in BASELINES.get(name, {})]
        axes.plot(*zip(*points), style, color=colour, label=f"{peer}, H100 (lower bound)")

    axes.set(xscale="log", xlabel="atoms", ylabel="billion atom-steps a second",
             title="Lennard-Jones melt (LAMMPS's in.lj), mixed precision")
    axes.set_xlim(min(5e3, *(m.atoms / 2 for m in measured)), 2.5e9)
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    figure.savefig(path, dpi=130)
