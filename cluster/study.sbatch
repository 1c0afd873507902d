#!/usr/bin/env bash
# Run a study as a Slurm job array. Each task makes its share of the runs, in a folder of its own.
#
#     sbatch --array=1-20 cluster/study.sbatch CONFIG OUT [KEY=VALUE ...]
#     trajorg analyse OUT/shard-* --out OUT/all
#
# Submit it where `trajorg` is on the PATH. To resume, submit it again in the same way.
#SBATCH --job-name=trajorg
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=3G
#SBATCH --time=2:00:00
#SBATCH --open-mode=append
set -euo pipefail

# Each task's share follows from the size of the array, so a part of it would take other runs.
if (($# < 2 || ${SLURM_ARRAY_TASK_MIN:-0} != 1 || SLURM_ARRAY_TASK_MAX != SLURM_ARRAY_TASK_COUNT))
then
    echo "Submit the whole array: sbatch --array=1-N study.sbatch CONFIG OUT [KEY=VALUE ...]" >&2
    exit 2
fi
config=$1 out=$2
shift 2

# With `exec`, Slurm's signal at the time limit goes to trajorg, which then stops cleanly.
exec trajorg run "$config" "$@" --out "$out/shard-$SLURM_ARRAY_TASK_ID" \
    --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --cpus "${SLURM_CPUS_PER_TASK:-1}"
