#!/usr/bin/env bash
# One job over several nodes, with a task for each GPU. A job that is requeued resumes.
#
#   sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 launch/slurm.sh train --train=FILES --model=DIR
#
#SBATCH --job-name=fgt
#SBATCH --requeue
#SBATCH --signal=TERM@60
#SBATCH --open-mode=append
set -euo pipefail
exec srun --kill-on-bad-exit=1 fgt "$@" --distributed
