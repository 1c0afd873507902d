"""The full forms of the sweep's promises. Each takes minutes."""

import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from study_tools import TRAJORG, contents, fetch, free_port, run_to_the_end, started, wait_for
from trajorg_analysis import read_study
from trajorg_rllib.study.ray_session import loopback_only

pytestmark = pytest.mark.long
SWEEPS = {
    "capture": ["ppo.episodes=4000", "sweep.arena.mode=[cooperative, competitive]", "seeds=3"],
    "flock": ["dqn.simulations=60", "test.simulations=2", "seeds=4"],
}


@pytest.fixture(scope="module", params=SWEEPS)
def sweep(request, tmp_path_factory):
    """Its arguments, and what it gives when left alone on two cores."""
    arguments = [request.param, *SWEEPS[request.param], "checkpoint_seconds=0.2"]
    out = tmp_path_factory.mktemp("alone")
    run_to_the_end(*arguments, "--out", out, "--cpus", 2)
    return arguments, contents(out)


def activity(out):
    return max((entry.stat().st_mtime for entry in out.glob("checkpoints/*.*")), default=0)


def test_ten_kills_at_random_moments_change_nothing(sweep, tmp_path):
    arguments, expected = sweep
    chance = random.Random(0)
    for kill in range(10):
        before = activity(tmp_path)
        with started(*TRAJORG, "run", *arguments, "--out", tmp_path, "--cpus", 1) as process:
            if kill % 4:  # or else it dies while starting up
                wait_for(lambda before=before: activity(tmp_path) > before)
            time.sleep(chance.uniform(0, 2 if kill % 4 else 6))
            assert process.poll() is None
    run_to_the_end(*arguments, "--out", tmp_path, "--cpus", 1)
    np.testing.assert_equal(contents(tmp_path), expected)


def test_a_cluster_that_loses_a_node_gives_the_same_results(sweep, tmp_path):
    arguments, expected = sweep
    with loopback_only():
        from ray.cluster_utils import Cluster

        small = {"object_store_memory": 10**8}
        cluster = Cluster(True, head_node_args={"num_cpus": 0, "include_dashboard": False, **small})
        try:
            doomed, _ = (cluster.add_node(num_cpus=1, **small) for _ in range(2))
            command = [*TRAJORG, "run", *arguments, "--out", tmp_path, "--address", cluster.address]
            with started(*command) as process:
                wait_for(lambda: len(list(tmp_path.glob("checkpoints/*.odd"))) >= 2)  # both train
                cluster.remove_node(doomed, allow_graceful=False)
                assert process.wait(400) == 0
        finally:
            cluster.shutdown()
    np.testing.assert_equal(contents(tmp_path), expected)


@pytest.mark.skipif(
    not (shutil.which("strace") and os.geteuid() == 0), reason="needs strace and root"
)
def test_a_local_run_and_the_ui_name_no_address_but_loopback(tmp_path):
    trajorg, python = shlex.join(TRAJORG), shlex.quote(sys.executable)
    visit = "import urllib.request as u; u.urlopen('http://127.0.0.1:5000/')"
    (tmp_path / "session.sh").write_text(
        f"""set -e
        {trajorg} run capture ppo.episodes=2000 --out study
        {trajorg} ui study &
        for try in $(seq 90); do
            {python} -c "{visit}" 2>/dev/null && touch served && break; sleep 1
        done
        sleep 10; kill $!"""
    )
    # A LAN address and a default route that lead nowhere, so that any attempt would be made.
    network = (
        "ip link set lo up && ip link add lan type veth peer name nowhere && ip link set nowhere up"
        " && ip addr add 192.0.2.2/24 dev lan && ip link set lan up && ip route add default dev lan"
    )
    trace = "strace -f --seccomp-bpf -o trace -e trace=connect,bind,sendto,sendmsg,sendmmsg"
    subprocess.run(
        ["unshare", "-pfn", "--mount-proc", "sh", "-c", f"{network} && {trace} sh session.sh"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},  # MLflow is quiet if it sees CI
        check=True,
    )
    addresses = re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', (tmp_path / "trace").read_text())
    assert (tmp_path / "served").exists()
    assert {"127.0.0.1"} <= set(addresses) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_study_with_its_checkpoints_on_s3_resumes_and_leaves_nothing_there(tmp_path, monkeypatch):
    """Against moto, which stands in for S3 on loopback."""
    boto3 = pytest.importorskip("boto3")
    pytest.importorskip("moto")
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }.items():
        monkeypatch.setenv(name, value)
    storage = f"s3://studies/lab?region=us-east-1&scheme=http&endpoint_override=127.0.0.1:{port}"
    diary, out = tmp_path / "diary", tmp_path / "out"
    toy = ["capture", "system=toy_system:TOY", "seeds=3", "toy.steps=20", "toy.pause=0.1"]
    toy += [f"toy.diary={diary}", "checkpoint_seconds=0"]
    with started(sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port):
        wait_for(lambda: fetch(endpoint))
        bucket = boto3.resource("s3", endpoint_url=endpoint).create_bucket(Bucket="studies")

        def stored():
            return [item.key for item in bucket.objects.all() if not item.key.endswith("/")]

        with started(*TRAJORG, "run", *toy, "--out", out, "--storage", storage, "--cpus=1"):
            wait_for(lambda: diary.exists() and len(diary.read_text().splitlines()) > 5)
        prefix = f"lab/{read_study(out).about['id']}/"
        assert {key.rpartition(".")[2] for key in stored()} == {"even", "odd", f"{prefix}shared"}
        run_to_the_end(*toy, "--out", out, "--storage", storage)
        assert stored() == [f"{prefix}shared"] and not (out / "checkpoints").exists()
    assert len(diary.read_text().splitlines()) <= 3 * 20 + 2  # at most the last step is repeated
    run_to_the_end(*toy, "--out", tmp_path / "local")
    np.testing.assert_equal(contents(out), contents(tmp_path / "local"))
