#!/usr/bin/env bash
# One shard of a sweep or a tuning, as a task of a Slurm job array:
#
#     sbatch --array=0-15 --gpus=1 sweep.sbatch results sweep attention-splits.json
#     splitplan merge --store all.db results/shard-*.db
#
# The first argument is a folder that the nodes share, and the rest is the command. The array must count from 0.
# A task that is preempted, runs out of time or is submitted again resumes from its store. To repeat only some tasks,
# say how many shards there are: sbatch --array=3,7 --export=ALL,SPLITPLAN_SHARDS=16 ...
# SPLITPLAN names the tool if it is not on the path.
#
#SBATCH --job-name=splitplan
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

refuse() {
    echo "sweep.sbatch: $1" >&2
    exit 2
}

(($# >= 2)) || refuse "give a folder and a command, such as: results sweep --dim 1536 --splits 1:64"
[[ -n ${SLURM_ARRAY_TASK_ID:-} ]] || refuse "submit it as an array, such as --array=0-15"
if [[ -z ${SPLITPLAN_SHARDS:-} ]] && ((SLURM_ARRAY_TASK_MAX + 1 != SLURM_ARRAY_TASK_COUNT)); then
    refuse "the array must count from 0 with no gaps, unless SPLITPLAN_SHARDS gives the number of shards"
fi
shard=$1/shard-$SLURM_ARRAY_TASK_ID
mkdir -p -- "$1"
shift

# Slurm shows the task only its own GPU. With exec, its SIGTERM reaches the tool, which stops cleanly.
exec "${SPLITPLAN:-splitplan}" "$@" --shard "$SLURM_ARRAY_TASK_ID/${SPLITPLAN_SHARDS:-$SLURM_ARRAY_TASK_COUNT}" \
    --store "$shard.db" >"$shard.jsonl"
