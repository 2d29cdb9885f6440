#!/bin/bash
# Compares one UCX rail with two, between two network namespaces joined by rate-limited veth pairs.
# Needs root, ip and tc. In the build directory: make bench/rails && SOURCE/bench/rails.sh [PROGRAM [RATE]]
set -euo pipefail

program=$(realpath "${1:-bench/rails}")
rate=${2:-800mbit}
spaces=("ringmd-rails-$$-0" "ringmd-rails-$$-1")
key=$(mktemp)

clean_up() {
    rm -f "$key"
    for space in "${spaces[@]}"; do
        ip netns delete "$space" 2>/dev/null || true
    done
}
trap clean_up EXIT

# Rail $1 is the device rail$1 in both namespaces, with a subnet of its own.
add_rail() {
    ip link add "rail$1" netns "${spaces[0]}" type veth peer name "rail$1" netns "${spaces[1]}"
    for rank in 0 1; do
        ip -n "${spaces[rank]}" address add "10.77.$1.$((rank + 1))/24" dev "rail$1"
        ip -n "${spaces[rank]}" link set "rail$1" up
        tc -n "${spaces[rank]}" qdisc add dev "rail$1" root tbf rate "$rate" burst 256kb latency 20ms
    done
}

# UCX ignores a device until the kernel has seen its carrier.
await_rail() {
    for space in "${spaces[@]}"; do
        until [[ $(ip -n "$space" link show "rail$1") == *"state UP"* ]]; do
            sleep 0.1
        done
    done
}

# TCP only: both ranks are on one host, where UCX could find a way round the rails.
run_rank() {
    UCX_TLS=tcp ip netns exec "${spaces[$1]}" "$program" "$1" "$key" 10.77.0.1:7400 10.77.0.2:7400 "${@:2}"
}

measure() {
    run_rank 1 "$@" &
    run_rank 0 "$@"
    wait $!
}

head -c 32 /dev/urandom | base64 >"$key"
for space in "${spaces[@]}"; do
    ip netns add "$space"
done
for rail in 0 1; do
    add_rail $rail
    await_rail $rail
done

one=$(measure rail0)
echo "one rail:  $one"
two=$(measure rail0 rail1)
echo "two rails: $two"
awk -v one="${one%% *}" -v two="${two%% *}" 'BEGIN { printf "ratio:     %.2f\n", two / one }'
