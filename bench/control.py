#!/usr/bin/python3
"""Measures the daemon's side of `ringmd run`, on a Lennard-Jones melt that never ends.

paused   the share of a core that each rank of a paused run uses; the limit is 2 %
latency  the time that status takes under full load, from connecting to the reply; the limit is 50 ms
soak     memory, descriptors and threads under constant commands, snapshots, checkpoints and junk

The exit status is 1 if a limit is broken, or if memory or descriptors grow in the soak's second half.
"""

import argparse
import contextlib
import itertools
import json
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CASE = """\
[system]
lattice = fcc
cells = {cells}
density = 0.8442
temperature = 1.44
[potential]
cutoff = 2.5
shift = yes
[run]
steps = forever
[output]
directory = results
"""

# Rings stay on this host.
ENVIRONMENT = {
    "UCX_NET_DEVICES": "lo",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
}

PAUSED_SHARE = 0.02
LATENCY_SECONDS = 0.05
GROWTH_SHARE = 0.02
SOAK_SAMPLES = 10
PATIENCE_SECONDS = 600


class BenchError(Exception):
    pass


def connect(path: Path) -> socket.socket:
    client = socket.socket(socket.AF_UNIX)
    try:
        client.settimeout(PATIENCE_SECONDS)
        client.connect(str(path))
    except OSError:
        client.close()
        raise
    return client


def ask(path: Path, command: str, **fields: str) -> Any:
    with connect(path) as client, client.makefile("rb") as replies:
        client.sendall(json.dumps({"command": command, **fields}).encode() + b"\n")
        reply = json.loads(replies.readline() or '{"ok": false, "error": "the run hung up"}')
    if not reply["ok"]:
        raise BenchError(f"{command}: {reply['error']}")
    return reply


@dataclass
class Run:
    program: Path
    results: Path
    sockets: list[Path]  # by rank

    def pids(self) -> list[int]:
        return [ask(path, "status")["pid"] for path in self.sockets]


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        ports = [probe.getsockname()[1] for probe in probes]
    return ports


def commands_for(options: argparse.Namespace, folder: Path, sockets: Sequence[Path]) -> list[list[str]]:
    command = [str(options.ringmd), "run", str(folder / "melt.ini"), "--quiet"]
    command += [f"--set={setting}" for setting in options.set]
    if options.ranks == 1 or options.transport == "mpi":
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(options.ranks)]
        return [[*(launcher if options.ranks > 1 else []), *command, f"--socket={sockets[0]}"]]
    key = folder / "ring.key"
    key.touch(0o600)
    key.write_text(secrets.token_hex(32))
    nodes = ",".join(f"127.0.0.1:{port}" for port in free_ports(options.ranks))
    command += [f"--set=ring.nodes={nodes}", f"--set=ring.key_file={key}"]
    return [[*command, f"--rank={rank}", f"--socket={path}"] for rank, path in enumerate(sockets)]


def await_first_pass(path: Path, processes: Sequence["subprocess.Popen[bytes]"]) -> None:
    while all(process.poll() is None for process in processes):
        with contextlib.suppress(FileNotFoundError, ConnectionError):
            if ask(path, "status")["step"] > 0:
                return
        time.sleep(0.1)
    raise BenchError("ringmd has ended")


@contextlib.contextmanager
def running(options: argparse.Namespace, cells: int) -> Iterator[Run]:
    with tempfile.TemporaryDirectory(prefix="bench-") as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        (folder / "melt.ini").write_text(CASE.format(cells=options.cells or cells))
        sockets = [folder / ("control" + (f".{rank}" if rank else "")) for rank in range(options.ranks)]
        processes = []
        for command in commands_for(options, folder, sockets):
            processes.append(stack.enter_context(subprocess.Popen(command, env=os.environ | ENVIRONMENT)))
            stack.callback(processes[-1].terminate)
        for path in sockets:
            await_first_pass(path, processes)
        status = ask(sockets[0], "status")
        print(f"{status['atoms']} atoms on {status['ranks']} rank(s)", flush=True)
        yield Run(options.ringmd, folder / "results", sockets)
        ask(sockets[0], "stop")
        if any(process.wait(PATIENCE_SECONDS) for process in processes):
            raise BenchError("ringmd has failed")


def cpu_seconds(pid: int) -> float:
    """Of all its threads, from the clock that clock_getcpuclockid would name."""
    return time.clock_gettime((~pid << 3) | 2)


def measure_paused(options: argparse.Namespace) -> bool:
    with running(options, cells=20) as run:
        pids = run.pids()
        ask(run.sockets[0], "pause")
        time.sleep(1)
        start, before = time.monotonic(), [cpu_seconds(pid) for pid in pids]
        time.sleep(options.seconds or 10)
        seconds = time.monotonic() - start
        shares = [(cpu_seconds(pid) - used) / seconds for pid, used in zip(pids, before)]
    for rank, share in enumerate(shares):
        print(f"paused, rank {rank} uses {100 * share:.3f} % of a core")
    return max(shares) <= PAUSED_SHARE


def time_calls(call: Callable[[], object], seconds: float) -> list[float]:
    times = []
    end = time.monotonic() + seconds
    while (start := time.monotonic()) < end:
        call()
        times.append(time.monotonic() - start)
        time.sleep(0.01)
    return times


def report_times(what: str, times: Sequence[float]) -> None:
    median, rare = statistics.median(times), sorted(times)[int(0.99 * len(times))]
    print(f"{what}: {len(times)} calls, median {1e3 * median:.2f} ms,", end=" ")
    print(f"99 % within {1e3 * rare:.2f} ms, longest {1e3 * max(times):.2f} ms")


def measure_latency(options: argparse.Namespace) -> bool:
    with running(options, cells=40) as run:
        paths = itertools.cycle(run.sockets)
        command = [str(run.program), "ctl", str(run.results), "status"]
        seconds = options.seconds or 10
        on_socket = time_calls(lambda: ask(next(paths), "status"), seconds)
        by_ctl = time_calls(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), seconds)
        rate = ask(run.sockets[0], "status")["atom_steps_per_second"]
    print(f"under a load of {rate:.3g} atom-steps/s")
    report_times("status on the socket", on_socket)
    report_times("ringmd ctl DIRECTORY status", by_ctl)
    return max(on_socket) <= LATENCY_SECONDS


@dataclass(frozen=True)
class Use:
    resident_kib: int
    descriptors: int
    threads: int


def use_of(pid: int) -> Use:
    process = Path(f"/proc/{pid}")
    resident_pages = int((process / "statm").read_text().split()[1])
    descriptors, threads = (len(os.listdir(process / folder)) for folder in ("fd", "task"))
    return Use(resident_pages * os.sysconf("SC_PAGESIZE") // 1024, descriptors, threads)


def pester(run: Run, path: Path, turn: int) -> int:
    """One round of every kind of traffic. Returns the number of requests."""
    commands = ["status", "metrics", "watch", "snapshot", "checkpoint", "pause", "snapshot", "resume"]
    for command in commands:
        ask(path, command)
    ask(path, "set", setting=f"output.thermo_every={100 + turn % 2}")
    with contextlib.suppress(BenchError):
        ask(path, "set", setting="run.steps=many")
    abandoned = [b"\xff junk\n", b"x" * 5000, b'{"command": "checkpoint"}\n', b'{"command": "sta']
    for line in abandoned:
        with connect(path) as client:
            client.sendall(line)
    for snapshot in [*run.results.glob("particles/*.vtu"), *run.results.glob("grid/*.vtr")]:
        snapshot.unlink()
    return len(commands) + 2 + len(abandoned)


def measure_soak(options: argparse.Namespace) -> bool:
    samples = []
    with running(options, cells=6) as run:
        pids = run.pids()
        start, turn, requests = time.monotonic(), 0, 0
        print("minutes  requests      step  for each rank: resident KiB / descriptors / threads")
        for sample in range(1, SOAK_SAMPLES + 1):
            while time.monotonic() - start < (options.seconds or 1200) * sample / SOAK_SAMPLES:
                turn += 1
                requests += pester(run, run.sockets[turn % len(run.sockets)], turn // len(run.sockets))
            # At rest no file is half written, and the watchers that left have been noticed.
            step = ask(run.sockets[0], "pause")["step"]
            time.sleep(2.5)
            samples.append([use_of(pid) for pid in pids])
            ask(run.sockets[0], "resume")
            uses = "   ".join(f"{u.resident_kib} / {u.descriptors} / {u.threads}" for u in samples[-1])
            print(f"{(time.monotonic() - start) / 60:7.1f} {requests:9} {step:9}  {uses}", flush=True)
    return all(
        last.resident_kib <= (1 + GROWTH_SHARE) * half.resident_kib and last.descriptors <= half.descriptors
        for half, last in zip(samples[SOAK_SAMPLES // 2 - 1], samples[-1])
    )


MEASURES = {"paused": measure_paused, "latency": measure_latency, "soak": measure_soak}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    built = Path(__file__).resolve().parents[1] / "build" / "ringmd"
    add = parser.add_argument
    add("measures", nargs="+", choices=MEASURES)
    add("--ringmd", type=Path, default=built, metavar="PROGRAM", help="default: build/ringmd")
    add("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="as for ringmd")
    add("--cells", type=int, help="fcc cells along an edge (default: 20, 40 and 6)")
    add("--seconds", type=float, help="how long to measure (default: 10, 10 and 1200)")
    add("--ranks", type=int, default=1)
    add("--transport", choices=["ucx", "mpi"], default="ucx", help="of several ranks")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    try:
        missed = [name for name in options.measures if not MEASURES[name](options)]
    except (BenchError, OSError, subprocess.SubprocessError) as error:
        print(f"failed: {error}", file=sys.stderr)
        return 1
    print(f"over the limit: {', '.join(missed)}" if missed else "within the limits")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
