"""The runs, and the published figures that they must reproduce. All values are in reduced units.

NIST    NIST Standard Reference Simulation Website, Lennard-Jones fluid, NVT Monte Carlo of 500 atoms, cut at
        3 with tail corrections (https://mmlapps.nist.gov/srs/LJ_PURE/mc.htm). The rows at T = 0.90 are as
        quoted in NIST's FEASST, and those at 0.85 as in HOOMD-blue's tests.
Thol    Thol and others, Int. J. Thermophys. 36, 25 (2015): the equation of state of LJTS, which is
        Lennard-Jones cut at 2.5 and shifted. It is a fit, good to about 0.3 % in U and 1 % in P.
Pedersen  Pedersen and others, Phys. Rev. Lett. 120, 165501 (2018), data at doi:10.5281/zenodo.10047547.
        P is rho (T + w), from their virial w = 7.444.
Vrabec  Vrabec and others, Mol. Phys. 104 (2006), doi:10.1080/00268970600556774: their fits for LJTS.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from .estimates import Line, anisotropy, read_table, slab_series

Settings = Mapping[str, object]
Series = dict[str, list[float]]


@dataclass(frozen=True)
class Target:
    """A quick run is noisier, so its tolerance is at least four of its own standard errors.
    An `exact` value comes from theory, and not from the row's source."""

    quantity: str
    expected: float
    tolerance: float
    quick_tolerance: float
    exact: bool = False


@dataclass(frozen=True)
class Row:
    """`series` takes the output directory and the lines of thermo.csv that come after `settle` steps.
    A `small` row has too few atoms to gain from a GPU or from threads."""

    name: str
    source: str
    settings: Settings
    settle: int
    sample: int
    targets: list[Target]
    series: Callable[[Path, list[Line]], Series]
    small: bool = False


LJ_WITH_TAIL = {"potential.cutoff": 3, "potential.tail": "yes"}
LJTS = {"potential.cutoff": 2.5, "potential.shift": "yes"}


def lattice(kind: str, cells: object, density: float, temperature: float) -> dict[str, object]:
    keys = {"lattice": kind, "cells": cells, "density": density, "temperature": temperature}
    return {f"system.{key}": value for key, value in keys.items()}


def thermostat(style: str, temperature: object, damping: float) -> dict[str, object]:
    return {"thermostat.style": style, "thermostat.temperature": temperature, "thermostat.damping": damping}


def energy_and_pressure(_: Path, thermo: list[Line]) -> Series:
    return {"U": [line["pe"] for line in thermo], "P": [line["pressure"] for line in thermo]}


@dataclass(frozen=True)
class StatePoint:
    name: str
    temperature: float
    density: float
    energy: float
    pressure: float

    @property
    def source(self) -> str:
        return "NIST" if self.name.startswith("nist") else "Thol"

    @property
    def potential(self) -> Settings:
        return LJ_WITH_TAIL if self.source == "NIST" else LJTS


def liquid(point: StatePoint, style: str, quick: bool) -> Row:
    """A simple cubic lattice is unstable, so it melts at once. The timestep's bias goes as its square."""
    settings: dict[str, object] = {
        **lattice("sc", 9 if quick else 40, point.density, point.temperature),
        **point.potential,
        **thermostat(style, point.temperature, 0.5),
        "run.timestep": 0.004,
        "output.thermo_every": 20,
    }
    targets = [
        Target("U", point.energy, 0.005 * -point.energy, 0.04),
        Target("P", point.pressure, max(0.02 * point.pressure, 0.02 if point.density > 0.7 else 0), 0.13),
    ]
    settle, sample = (1500, 5000) if quick else (5000, 15000)
    return Row(point.name, point.source, settings, settle, sample, targets, energy_and_pressure)


def gas(point: StatePoint, quick: bool) -> Row:
    """A lattice would take hundreds of time units to gain a gas's long-range disorder, so the start is a
    denser one, thinned at random. Langevin's noise then forms and breaks dimers, which would otherwise wait
    for a third atom. The noise in U goes as 1 / sqrt(atoms x time x density), so the thinnest gas runs
    longest. Lists hold few pairs, and can last long."""
    settings: dict[str, object] = {
        **lattice("sc", 22 if quick else 126, 10 * point.density, point.temperature),
        **point.potential,
        **thermostat("langevin", point.temperature, 1),
        "fill.gas.density": point.density,
        "neighbor.every": 80 if point.density < 0.01 else 40,
        "run.timestep": 0.01,
        "output.thermo_every": 40,
    }
    targets = [
        Target("U", point.energy, 0.01 * -point.energy, 0.15 * -point.energy),
        Target("P", point.pressure, 0.02 * point.pressure, 0.03 * point.pressure),
    ]
    settle, sample = (2000, 8000) if quick else (6000, max(round(72 / point.density), 10000))
    return Row(point.name, point.source, settings, settle, sample, targets, energy_and_pressure)


def kob_andersen(quick: bool) -> Row:
    """The crystal would last at T = 1.028, so it is melted at 5 and then cooled."""
    settings: dict[str, object] = {
        **lattice("fcc", 6 if quick else 25, 1.2, 5),
        **thermostat("langevin", "5 1.028", 0.25),
        "thermostat.ramp": "1000 1500",
        "species.2.fraction": 0.2,
        "potential.shift": "yes",
        "run.timestep": 0.004,
        "output.thermo_every": 20,
    }
    for pair, epsilon, sigma in [("1.1", 1, 1), ("1.2", 1.5, 0.8), ("2.2", 0.5, 0.88)]:
        values = {"epsilon": epsilon, "sigma": sigma, "cutoff": round(2.5 * sigma, 6)}
        settings |= {f"pair.{pair}.{key}": value for key, value in values.items()}
    targets = [Target("U", -5.974, 0.005 * 5.974, 0.06), Target("P", 10.17, 0.02 * 10.17, 0.3)]
    settle, sample = (3500, 4000) if quick else (10000, 10000)
    return Row("kob-andersen", "Pedersen", settings, settle, sample, targets, energy_and_pressure)


@dataclass(frozen=True)
class Slab:
    """`liquid` is the share of the box's length that starts as a lattice of `start_density`; the rest is
    empty. Capillary waves widen an interface, so the bulk is taken from `margin` on."""

    name: str
    temperature: float
    published: tuple[float, float, float]
    start_density: float
    cells: tuple[int, int]
    liquid: float
    margin: float
    across_seam: bool = False


def slab(spec: Slab, quick: bool) -> Row:
    """csvr leaves flows alone, so the vapour fills the vacuum at the speed of sound, where under Langevin it
    would have to diffuse. The noise in the tension goes as sqrt(thickness / (area x time))."""
    along, across = (round(0.6 * spec.cells[0]), 6) if quick else spec.cells
    length = along * (4 / spec.start_density) ** (1 / 3)
    middle = length * (1 - spec.liquid if spec.across_seam else spec.liquid)
    settings: dict[str, object] = {
        **lattice("fcc", f"{along} {across} {across}", spec.start_density, spec.temperature),
        **LJTS,
        **thermostat("csvr", spec.temperature, 0.5),
        "fill.sides.density": spec.start_density if spec.across_seam else 0,
        "fill.middle.region": f"x {(length - middle) / 2} {(length + middle) / 2}",
        "fill.middle.density": 0 if spec.across_seam else spec.start_density,
        "run.timestep": 0.005,
        "output.thermo_every": 20,
        "output.profile": f"x {round(2 * length)}",
        "output.profile_sample": 40,
        "output.profile_every": 1000,
    }
    liquid_density, vapour_density, tension = spec.published
    targets = [
        Target("liquid density", liquid_density, 0.01 * liquid_density, 0.05 * liquid_density),
        Target("vapour density", vapour_density, 0.1 * vapour_density, 0.6 * vapour_density),
        Target("tension", tension, 0.03, 0.3),
    ]
    if spec.across_seam:
        targets.append(Target("Pn - Pt in the liquid", 0, 0.005, 0.04, exact=True))
    settle, sample = (10000, 20000) if quick else (50000, 70000)

    def series(directory: Path, thermo: list[Line]) -> Series:
        profiles = read_table(directory / "profile.csv", settle)
        bulk = slab_series(profiles, length, spec.margin * (0.6 if quick else 1))
        return bulk | {"tension": [length / 2 * anisotropy(line) for line in thermo]}

    return Row(spec.name, "Vrabec", settings, settle, sample, targets, series)


def variance(style: str, quick: bool) -> Row:
    """The kinetic energy of n degrees of freedom has the mean n kT / 2 and the variance n (kT)^2 / 2. More
    atoms would not make the variance more precise; only time does. csvr keeps the momentum at 0."""
    atoms, temperature = 216, 1.5
    freedom = 3 * atoms - (3 if style == "csvr" else 0)
    settings: dict[str, object] = {
        **lattice("sc", 6, 0.2, temperature),
        **LJTS,
        **thermostat(style, temperature, 0.25),
        "run.timestep": 0.004,
        "output.thermo_every": 20,
    }

    def series(_: Path, thermo: list[Line]) -> Series:
        ratios = [line["ke"] * atoms / (freedom * temperature / 2) for line in thermo]
        mean = sum(ratios) / max(len(ratios), 1)
        squares = [(ratio - mean) ** 2 * freedom / 2 for ratio in ratios]
        return {"mean K / canonical": ratios, "variance of K / canonical": squares}

    targets = [
        Target("mean K / canonical", 1, 0.005, 0.02),
        Target("variance of K / canonical", 1, 0.05, 0.3),
    ]
    sample = 25000 if quick else 800000
    return Row(f"variance-{style}", "exact", settings, 2000, sample, targets, series, small=True)


def all_rows(quick: bool) -> list[Row]:
    return [
        variance("langevin", quick),
        variance("csvr", quick),
        liquid(StatePoint("nist-0.85-0.776", 0.85, 0.776, -5.5121, 0.0067714), "langevin", quick),
        liquid(StatePoint("ljts-1.5-0.5", 1.5, 0.5, -2.7878, 0.6781), "langevin", quick),
        liquid(StatePoint("ljts-1.0-0.75", 1.0, 0.75, -4.4287, 0.9897), "csvr", quick),
        kob_andersen(quick),
        slab(Slab("slab-0.70", 0.70, (0.7867, 0.00731, 0.585), 0.75, (30, 36), 0.4, 6), quick),
        slab(Slab("slab-0.80", 0.80, (0.7302, 0.01978, 0.403), 0.70, (30, 32), 0.4, 7), quick),
        slab(Slab("slab-0.95", 0.95, (0.6223, 0.06481, 0.158), 0.65, (42, 30), 0.45, 11), quick),
        slab(Slab("slab-0.80-thick", 0.80, (0.7302, 0.01978, 0.403), 0.70, (42, 34), 0.56, 7, True), quick),
        gas(StatePoint("ljts-1.0-0.03", 1.0, 0.03, -0.2418, 0.02633), quick),
        gas(StatePoint("nist-0.90-0.009", 0.90, 0.009, -0.089936, 0.0076363), quick),
        gas(StatePoint("nist-0.85-0.005", 0.85, 0.005, -0.051901, 0.0041003), quick),
        gas(StatePoint("nist-0.90-0.003", 0.90, 0.003, -0.029787, 0.0026485), quick),
    ]
