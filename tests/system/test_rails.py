"""A ring over two rails, between two network namespaces that the test makes."""

import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from program import MELT, TIMEOUT_SECONDS
from rings import BAR, POLL_SECONDS, UCX, assert_same_output

RAILS = ["rail0", "rail1"]


class Namespace:
    """Has no name, and lasts only as long as a process that waits for its input to close."""

    def __init__(self, stack, make):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        holder = subprocess.Popen([*make, "sh", "-c", "echo made; cat"], text=True, **pipes)
        stack.enter_context(holder)
        if holder.stdout.readline() != "made\n":
            pytest.skip(f"cannot make a network namespace: {holder.stderr.read().strip()}")
        self.pid = holder.pid
        self.enter = ["nsenter", f"--target={self.pid}", "--user", "--net", "--preserve-credentials"]

    def ip(self, arguments):
        command = [*self.enter, "ip", *arguments.split()]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def await_carrier(self, device):
        """UCX ignores a device until then."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while "state UP" not in self.ip(f"link show {device}"):
            assert time.monotonic() < deadline
            time.sleep(POLL_SECONDS)

    def bytes_sent(self, device):
        rows = (line.split(":") for line in Path(f"/proc/{self.pid}/net/dev").read_text().splitlines()[2:])
        return next(int(counts.split()[8]) for name, counts in rows if name.strip() == device)


@pytest.fixture
def hosts():
    """Two namespaces, joined by a veth pair with a subnet of its own for each rail."""
    if missing := [tool for tool in ("ip", "unshare", "nsenter") if not shutil.which(tool)]:
        pytest.skip(f"cannot make network namespaces without {', '.join(missing)}")
    with ExitStack() as stack:
        first = Namespace(stack, ["unshare", "--map-root-user", "--net"])
        second = Namespace(stack, [*first.enter, "unshare", "--net"])
        for subnet, rail in enumerate(RAILS):
            try:
                first.ip(f"link add {rail} type veth peer name {rail} netns {second.pid}")
            except subprocess.CalledProcessError as error:
                pytest.skip(f"cannot join network namespaces: {error.stderr.strip()}")
            for number, host in enumerate((first, second), 1):
                host.ip(f"address add 10.77.{subnet}.{number}/24 dev {rail}")
                host.ip(f"link set {rail} up")
            first.await_carrier(rail)
            second.await_carrier(rail)
        yield first, second


def test_two_rails_share_the_bytes_and_change_no_bit(ringmd, hosts):
    links = {"ring.nodes": "10.77.0.1:7400, 10.77.0.2:7400", "ring.rails": ", ".join(RAILS)}
    # UCX looks for devices in /sys, which must be the namespace's. TCP alone leaves no way round the rails.
    mount = 'mount -t sysfs sysfs /sys && UCX_TLS=tcp exec "$@"'
    with UCX(2).prepare(ringmd, BAR | links) as ring:
        for rank, host in enumerate(hosts):
            ring.start_rank(rank, prefix=[*host.enter, "unshare", "--mount", "sh", "-c", mount, "sh"])
        result = ring.finish()
    assert_same_output(result, ringmd.run(BAR))
    reported = result.summary["ring"]["rail_bytes"]
    counted = [[host.bytes_sent(rail) for rail in RAILS] for host in hosts]
    for on_rails in (reported, *counted):
        assert len(on_rails) == 2 and min(on_rails) >= 0.4 * sum(on_rails) > 0
    assert all(payload <= on_wire for payload, on_wire in zip(reported, counted[0]))


def test_an_unknown_rail_is_refused(ringmd):
    (result,) = UCX(1).attempt(ringmd, MELT | {"ring.rails": "lo, nowhere0"})
    assert "ring.rails" in result.expect(2).log and "nowhere0" in result.log
