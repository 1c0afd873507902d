#!/usr/bin/env bash
# Rehearse study.sbatch on a Slurm of one node: cancel an array in mid-training, submit it again,
# and compare its shards with the study made in one piece.
#
#     cluster/rehearse-slurm.sh SCRATCH
#
# Needs Linux, root, iproute2, and Debian's slurmctld, slurmd and slurm-client. This Slurm has its
# own processes and network, so nothing else can reach it, and it ends with the script.
set -euo pipefail
script=$(realpath "$0")
checkout=$(realpath "$(dirname "$script")/..")

if [[ ! -v REHEARSING ]]; then
    mkdir "${1:?a new scratch folder}"
    cd "$1"
    exec env REHEARSING=1 PATH="$checkout/.venv/bin:$PATH:/usr/sbin" \
        unshare --pid --fork --kill-child --net --uts --mount-proc "$script"
fi

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # without a second address, Slurm cannot look up its own
mkdir state spool
export SLURM_CONF=$PWD/slurm.conf
cat > "$SLURM_CONF" << END
ClusterName=rehearsal
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES
END
slurmctld -D 2> slurmctld.log &
slurmd -D 2> slurmd.log &
timeout 60 bash -c 'until [[ $(sinfo --noheader --format=%t) == idle ]]; do sleep 1; done'

settings=(seeds=2 "sweep.arena.mode=[mixed, competitive]" ppo.episodes=6000 checkpoint_seconds=1)
submit() {
    sbatch --parsable --array=1-2 "$@" "$checkout/cluster/study.sbatch" capture study "${settings[@]}"
}

set -x
job=$(submit)
timeout 600 bash -c 'until find study/*/checkpoints -size +10k 2>&1 | grep -q ^study; do sleep 1; done'
scancel "$job"
while [[ $(squeue --noheader) ]]; do sleep 1; done
grep -q "Run the same command again" slurm-"$job"_*.out
submit --wait
trajorg analyse study/shard-* --out study/all
trajorg run capture "${settings[@]}" --out whole
python - << END
import pandas as pd
tables = [pd.read_csv(f"{folder}/runs.csv") for folder in ("study/all", "whole")]
pd.testing.assert_frame_equal(*[each.drop(columns="train_seconds") for each in tables], check_exact=True)
END
echo "The rehearsal passed."
