#!/bin/bash
# Does the allreduce hide behind the backward pass? Two ranks train in two network namespaces, over TCP on a
# link of each of the rates in RATES (Mbit/s). It needs root and iproute2. Its arguments go to climseg-train.
# shellcheck source=bench/scaling_common.sh
. "$(dirname "$0")/scaling_common.sh"

hosts=("climseg-$$-0" "climseg-$$-1")
trap 'ip netns delete "${hosts[0]}"; ip netns delete "${hosts[1]}"; rm -rf "$WORK"' EXIT

connect_hosts() {
    local rank
    ip netns add "${hosts[0]}"
    ip netns add "${hosts[1]}"
    ip link add name wire netns "${hosts[0]}" type veth peer name wire netns "${hosts[1]}"
    for rank in 0 1; do
        ip -netns "${hosts[rank]}" address add "192.0.2.$((rank + 1))/24" dev wire
        ip -netns "${hosts[rank]}" link set dev wire mtu 9000 up
        ip -netns "${hosts[rank]}" link set dev lo up
    done
    # The kernel takes up to a second to report a carrier, and MPI passes over a link that has none.
    for rank in 0 1; do
        until [[ $(ip -netns "${hosts[rank]}" link show dev wire) == *'state UP'* ]]; do
            sleep 0.1
        done
    done
}

limit_link() {
    local host
    for host in "${hosts[@]}"; do
        tc -netns "$host" qdisc replace dev wire root tbf rate "$1mbit" burst 128kb latency 200ms
    done
}

bytes_sent() {
    ip -netns "${hosts[0]}" -json -statistics link show dev wire | jq '.[0].stats64.tx.bytes'
}

# Sets $step_s, and $step_bytes as the link counted them in one direction.
measure() {
    local before
    before=$(bytes_sent)
    # The ranks share memory in fact, so MPICH and its transport (UCX or libfabric) must be told not to use it.
    OMP_NUM_THREADS=1 MPIR_CVAR_NOLOCAL=1 UCX_TLS=tcp,self UCX_NET_DEVICES=wire FI_PROVIDER=tcp FI_TCP_IFACE=wire \
        "$MPIEXEC" -n 1 ip netns exec "${hosts[0]}" "${BENCHMARK[@]}" --warmup-steps 1 : \
        -n 1 ip netns exec "${hosts[1]}" "${BENCHMARK[@]}" --warmup-steps 1 >"$WORK/log"
    step_s=$(figure .train.latency_p50_s)
    step_bytes=$((($(bytes_sent) - before) / ($(figure .steps) + 1)))
    if ((step_bytes < 4 * $(figure .parameters))); then
        echo "$0: the gradient did not cross the link; this MPI library found another way" >&2
        exit 1
    fi
}

connect_hosts
measure
free_s=$step_s
printf '%9s %9s %13s %9s %17s %7s\n' Mbit/s 'MB a step' 'on wire (s)' 'step (s)' 'if not hidden (s)' hidden
printf '%9s %9.1f %13s %9.3f\n' unlimited "${step_bytes}e-6" '' "$free_s"
for rate in ${RATES:-1000 400 200}; do
    limit_link "$rate"
    measure
    wire_s=$(jq -n "8 * $step_bytes / ${rate}e6")
    printf '%9d %9.1f %13.3f %9.3f %17.3f %6.0f%%\n' "$rate" "${step_bytes}e-6" "$wire_s" "$step_s" \
        "$(jq -n "$free_s + $wire_s")" "$(jq -n "100 * (1 - ($step_s - $free_s) / $wire_s)")"
done
describe_run
