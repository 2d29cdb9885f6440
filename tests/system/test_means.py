"""The means in summary.json, and their standard errors."""

import numpy as np
import pytest

from files import THERMO_COLUMNS
from layouts import RESIDENT
from program import MELT
from steering import ask, finish_at

SMALL = MELT | {"system.cells": 3, "run.threads": 1, "output.dump_every": 0}


@pytest.mark.parametrize(
    "changes, first",
    [({}, 150), ({"output.average_from": 31}, 31), ({"run.first_step": 200}, 250)],
    ids=["half", "given", "late-start"],
)
def test_the_means_are_those_of_the_rows(ringmd, changes, first):
    result = ringmd.run(SMALL | {"run.steps": 301, "output.thermo_every": 3} | changes)
    means, counted = result.summary["means"], result.thermo["step"] >= first
    assert result.summary["average_from"] == first
    assert list(means) == THERMO_COLUMNS[2:]
    for name, entry in means.items():
        rows = result.thermo[name][counted]
        assert entry["samples"] == len(rows)
        # The round-off of a hundred additions.
        assert entry["mean"] == pytest.approx(rows.mean(), abs=1e-12)
        assert entry["error"] >= rows.std(ddof=1) / np.sqrt(len(rows)) - 1e-12
    assert (means["atoms"]["error"], means["atoms"]["converged"]) == (0, True)


def test_one_row_has_no_error_and_no_rows_have_no_means(ringmd):
    result = ringmd.run(SMALL)
    expected = {"mean": result.thermo["pe"][-1], "error": None, "samples": 1, "converged": False}
    assert result.summary["means"]["pe"] == expected
    late = ringmd.run(SMALL | {"output.average_from": 26}).summary
    assert late["means"] == {} and "there are no means" in late["warnings"][0]


def test_a_run_shorter_than_its_correlation_time_is_not_converged(ringmd):
    result = ringmd.run(SMALL | {"run.steps": 16, "output.thermo_every": 1, "output.average_from": 0})
    assert not result.summary["means"]["temperature"]["converged"]


@pytest.mark.long
def test_the_errors_are_the_scatter_between_seeds(ringmd):
    """All seeds start with the same energy, so they sample the same state."""
    liquid = {"system.density": 0.7, "system.temperature": 3, "run.steps": 5000}
    case = SMALL | liquid | {"output.thermo_every": 1, "output.average_from": 900}
    runs = [ringmd.run(case | {"system.seed": seed}) for seed in range(24)]
    for name in ("temperature", "pressure", "pxy"):
        entries = [run.summary["means"][name] for run in runs]
        scatter = np.std([entry["mean"] for entry in entries], ddof=1)
        error = np.sqrt(np.mean([entry["error"] ** 2 for entry in entries]))
        # A scatter of 24 values is off by 15 %, and falls outside these bounds less than once in 10,000.
        assert 0.45 < scatter / error < 1.8, name
        assert np.mean([entry["converged"] for entry in entries]) > 0.5
        rows = runs[0].thermo[name][900:]
        assert error > 2.5 * rows.std() / np.sqrt(len(rows)), "the rows are not correlated enough for a test"


@pytest.mark.parametrize("path", ["set", "resume"])
def test_the_means_start_half_way_through_a_run_whose_length_was_changed(ringmd, path):
    case = SMALL | {"run.steps": 10**9, "output.checkpoint_every": 0}
    with RESIDENT.start(ringmd, case, name="melt.ini") as run:
        step = ask(run, "pause")["step"]
        if path == "set":
            ask(run, "set", setting=f"run.steps={step + 40}")
            result = finish_at(run, step + 400)
        else:
            ask(run, "stop")
            for more in (40, 400):
                result = ringmd.run(case | {"run.steps": step + more}, "--resume", name="melt.ini")
    assert result.summary["average_from"] == (step + 400) // 2
    assert result.summary["means"]["pe"]["samples"] >= 2
