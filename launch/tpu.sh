#!/usr/bin/env bash
# One job on every host of a TPU slice. Each needs fgt-jax, jax[tpu], and the data at the same path.
#
#   launch/tpu.sh NAME ZONE train --train=FILES --model=gs://BUCKET/DIR
set -euo pipefail
if (($# < 3)); then
    echo "usage: $0 NAME ZONE COMMAND [FLAGS]" >&2
    exit 2
fi
name=$1 zone=$2
shift 2
exec gcloud compute tpus tpu-vm ssh "$name" --zone="$zone" --worker=all \
    --command="python3 -m fgt_jax ${*@Q} --distributed"
