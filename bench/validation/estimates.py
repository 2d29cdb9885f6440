"""Turns a run's tables into means with standard errors."""

import cmath
import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import fmean

Line = dict[str, float]


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float


def read_table(path: Path, after_step: int) -> list[Line]:
    with path.open() as file:
        lines = (line for line in csv.DictReader(file) if int(line["step"]) > after_step)
        return [{name: float(text or "nan") for name, text in line.items()} for line in lines]


def error_of_blocks(values: Sequence[float], length: int) -> float:
    """The standard error if the means of blocks of this length were independent."""
    means = [fmean(values[end - length:end]) for end in range(length, len(values) + 1, length)]
    centre = fmean(means)
    scatter = math.fsum((mean - centre) ** 2 for mean in means) / (len(means) - 1)
    return math.sqrt(scatter * length / len(values))


def estimate(values: Sequence[float]) -> Estimate:
    """Blocks that are too short hide correlation, and a few long ones can agree by chance. So the error is
    the largest of those from 8, 16 and 32 blocks, which leans to the safe side."""
    if len(values) < 8:
        raise ValueError(f"{len(values)} samples are too few for a standard error")
    lengths = {max(len(values) // blocks, 1) for blocks in (8, 16, 32)}
    return Estimate(fmean(values), max(error_of_blocks(values, length) for length in lengths))


def anisotropy(line: Line) -> float:
    """Normal minus tangential pressure, for interfaces normal to x."""
    return line["pxx"] - (line["pyy"] + line["pzz"]) / 2


def bulk_of_slab(bins: Sequence[Line], length: float, margin: float) -> tuple[list[Line], list[Line]]:
    """The bins of the liquid and of the vapour that are at least `margin` from both interfaces. The slab may
    lie anywhere in the periodic box."""
    wave = sum(line["density"] * cmath.exp(2j * math.pi * line["position"] / length) for line in bins)
    centre = cmath.phase(wave) / (2 * math.pi) * length
    densities = [line["density"] for line in bins]
    halfway = (max(densities) + min(densities)) / 2
    half_width = fmean(density > halfway for density in densities) * length / 2
    depths = [half_width - abs(math.remainder(line["position"] - centre, length)) for line in bins]
    liquid = [line for line, depth in zip(bins, depths) if depth >= margin]
    vapour = [line for line, depth in zip(bins, depths) if depth <= -margin]
    if not liquid or not vapour:
        raise ValueError(f"at step {bins[0]['step']:.0f} there is no slab with bulk liquid and vapour")
    return liquid, vapour


def slab_series(profiles: Sequence[Line], length: float, margin: float) -> dict[str, list[float]]:
    """A value for each profile."""
    bulks = [bulk_of_slab(list(bins), length, margin) for _, bins in groupby(profiles, lambda b: b["step"])]
    return {
        "liquid density": [fmean(line["density"] for line in liquid) for liquid, _ in bulks],
        "vapour density": [fmean(line["density"] for line in vapour) for _, vapour in bulks],
        "Pn - Pt in the liquid": [fmean(map(anisotropy, liquid)) for liquid, _ in bulks],
    }
