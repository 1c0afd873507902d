#!/usr/bin/env bash
# Rehearse cluster.yaml without AWS: `ray up`, a sweep on a worker that the autoscaler adds and
# removes, the copy to a laptop, `ray down`. Needs Linux, root, sshd, rsync and iproute2.
#
#     cluster/rehearse.sh WHEELS SCRATCH
#
# The laptop, the head and the worker each have their own processes, network, home and /tmp.
# So `ray stop` ends nothing else, and nothing has a route out of this machine.
set -euo pipefail
script=$(realpath "$0")
HEAD=10.77.0.2 WORKER=10.77.0.3

if [[ ! -v REHEARSING ]]; then
    wheels=$(realpath "${1:?a folder of wheels}") scratch=$(realpath -m "${2:?a scratch folder}")
    cd "$(dirname "$script")/.."
    exec env -i REHEARSING=1 PATH="$PWD/.venv/bin:/usr/sbin:/usr/bin:/sbin:/bin" LANG=C.UTF-8 \
        unshare --pid --fork --kill-child --net --uts --mount-proc "$script" laptop "$wheels" "$scratch"
fi

if [[ $1 != laptop ]]; then
    hostname "$1"
    ip link set lo up
    mkdir -p "/run/scratch/$1"/{home,tmp}
    mount --bind "/run/scratch/$1/home" /run/home
    mount --bind "/run/scratch/$1/tmp" /tmp
    rm -rf /tmp/ray*
    # In place of the system's Python and the package index.
    echo "export PATH=$python_folder:/usr/bin:/bin PIP_NO_INDEX=1 PIP_FIND_LINKS=/run/wheels
        export UV_CONFIG_FILE=/run/uv.toml" > /run/home/.bash_profile
    touch /run/home/.bashrc
    # With the local provider, Ray's autoscaler adds no worker unless told that the head is up.
    mkdir /tmp/ray
    echo '{"'$HEAD'": {"state": "running", "tags": {"ray-node-type": "head",
        "ray-user-node-type": "local.cluster.node"}}}' > /tmp/ray/cluster-trajorg.state
    /usr/sbin/sshd -D -f /dev/null -h /run/key -o AuthorizedKeysFile=/run/key.pub -o StrictModes=no
    exit
fi

python_folder=$(dirname "$(realpath .venv/bin/python)")
export python_folder RAY_USAGE_STATS_ENABLED=0
mkdir -p "$3"
mount -t tmpfs tmpfs /run
mkdir /run/{sshd,netns,wheels,scratch,home}
mount --bind "$2" /run/wheels
mount --bind "$3" /run/scratch
rm -rf /run/scratch/{storage,out,head/home/study}
echo 'ubuntu:*:0:0::/run/home:/bin/bash' | cat - /etc/passwd > /run/passwd
printf '%s\n' '127.0.0.1 localhost laptop' "$HEAD head" "$WORKER worker" > /run/hosts
mount --bind /run/passwd /etc/passwd
mount --bind /run/hosts /etc/hosts
printf '%s\n' 'no-index = true' 'find-links = ["/run/wheels"]' 'cache-dir = "/run/scratch/uv"' \
    'link-mode = "copy"' > /run/uv.toml
ssh-keygen -q -t ed25519 -N '' -f /run/key

ip link add lan type bridge
ip address add 10.77.0.1/24 dev lan
ip link set lan up
while read -r address node; do
    ip netns add "$node"
    ip link add "to-$node" master lan up type veth peer name eth0 netns "$node"
    ip -n "$node" address add "$address/24" dev eth0
    ip -n "$node" link set eth0 up
    ip netns exec "$node" unshare --pid --fork --uts --mount-proc "$script" "$node" &
done < <(tail -n 2 /run/hosts)

hostname laptop
ip link set lo up
export HOME=/run/scratch/laptop
mkdir -p "$HOME"
mount -t tmpfs tmpfs /tmp

# Only the provider, the machines and the storage differ from cluster.yaml.
python - $HEAD $WORKER <<'PYTHON'
import json, sys, yaml
from ray.autoscaler._private.util import prepare_config

text = open("cluster.yaml").read().replace("s3://FILL_IN", "/run/scratch/storage")
config = yaml.safe_load(text)
del config["available_node_types"]
config["provider"] = {"type": "local", "head_ip": sys.argv[1], "worker_ips": sys.argv[2:]}
config["auth"]["ssh_private_key"] = "/run/key"
config = prepare_config(config | {"min_workers": 0, "max_workers": 1})
config["available_node_types"][config["head_node_type"]]["resources"] = {"CPU": 1}
print(json.dumps(config), file=open("/run/cluster.yaml", "w"))
PYTHON

on_head() { ray exec /run/cluster.yaml "$1"; }
alive_nodes() {
    on_head "python -c 'import ray; ray.init(); print(\"alive\", sum(n[\"Alive\"] for n in ray.nodes()))'" |
        grep -o 'alive [0-9]'
}

set -x
ray up --yes /run/cluster.yaml
[[ $(alive_nodes) == "alive 1" ]]
on_head 'RAY_AUTH_TOKEN=wrong trajorg run capture --out $(mktemp -d) --address auto; (($? == 2))'
on_head 'trajorg run quickstart --out study --address auto seeds=1 ppo.episodes=200'
[[ $(alive_nodes) == "alive 2" ]]
mkdir -p /run/scratch/out
ray rsync-down /run/cluster.yaml study/ /run/scratch/out/study
trajorg analyse /run/scratch/out/study --out /tmp/report
for _ in {1..10}; do [[ $(alive_nodes) == "alive 1" ]] && break || sleep 30; done
[[ $(alive_nodes) == "alive 1" ]]
ray down --yes /run/cluster.yaml
echo "The rehearsal passed."
