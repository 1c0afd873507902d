"""cluster.yaml and its AWS stack, read offline. cluster/rehearse.sh runs the commands."""

import gzip
import json
import os
import re
import subprocess
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest
from ray.autoscaler._private.util import prepare_config, validate_config

from trajorg_analysis.settings.overrides import parse_yaml

ROOT = Path(__file__).parents[2]
WRITTEN = parse_yaml((ROOT / "cluster.yaml").read_text(), "cluster.yaml")
CONFIG = prepare_config(WRITTEN)  # with Ray's defaults, as `ray up` sees it
NODES = CONFIG["available_node_types"]
STACK = parse_yaml((ROOT / "cluster/aws.yaml").read_text(), "aws.yaml")


def resources(kind):
    return [each["Properties"] for each in STACK["Resources"].values() if each["Type"] == kind]


def permissions(node):
    name = NODES[node]["node_config"]["IamInstanceProfile"]["Name"]
    profiles = resources("AWS::IAM::InstanceProfile")
    [[role]] = [each["Roles"] for each in profiles if each["InstanceProfileName"] == name]
    assert list(STACK["Resources"][role["Ref"]]["Properties"]) == ["AssumeRolePolicyDocument"]
    policies = [each for each in resources("AWS::IAM::ManagedPolicy") if role in each["Roles"]]
    return [statement for each in policies for statement in each["PolicyDocument"]["Statement"]]


def test_it_passes_rays_schema():
    validate_config(CONFIG)


def test_no_command_comes_from_rays_defaults_and_all_are_valid_shell():
    # Those install a nightly Ray and open the dashboard.
    written = [command for key in WRITTEN if key.endswith("_commands") for command in WRITTEN[key]]
    used = [command for key in CONFIG if key.endswith("_commands") for command in CONFIG[key]]
    assert set(used) == set(written)
    subprocess.run(["bash", "-n"], input="\n".join(written), text=True, check=True)


def test_nothing_costs_money_unused():
    assert "InstanceMarketOptions" not in NODES[CONFIG["head_node_type"]]["node_config"]
    assert NODES["worker"]["node_config"]["InstanceMarketOptions"] == {"MarketType": "spot"}
    assert NODES["worker"]["min_workers"] == 0
    assert CONFIG["idle_timeout_minutes"] <= 5
    assert CONFIG["provider"]["cache_stopped_nodes"] is False


def test_the_group_grows_to_its_maximum_at_once():
    assert CONFIG["upscaling_speed"] >= CONFIG["max_workers"] == NODES["worker"]["max_workers"]


def test_the_head_has_a_token_and_no_dashboard_or_usage_reports():
    assert CONFIG["auth_mode"] == "token"
    start = CONFIG["head_start_ray_commands"][-1]
    assert "--include-dashboard=false" in start
    assert "RAY_USAGE_STATS_ENABLED=0 ray start" in start  # `ray up` exports the laptop's choice
    for node in ("head", "worker"):
        assert "RAY_USAGE_STATS_REPORT_URL=disabled" in " ".join(CONFIG[f"{node}_setup_commands"])


def test_only_ssh_is_open_and_never_to_the_world():
    for node in NODES.values():
        assert node["node_config"]["SecurityGroupIds"] == [WRITTEN["metadata"]["security_group"]]
    [firewall] = resources("AWS::EC2::SecurityGroup")
    assert firewall["SecurityGroupIngress"] == [
        {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "CidrIp": {"Ref": "SshFrom"}}
    ]
    [between] = resources("AWS::EC2::SecurityGroupIngress")
    assert between["SourceSecurityGroupId"] == between["GroupId"]
    assert "Default" not in STACK["Parameters"]["SshFrom"]


@pytest.mark.parametrize(
    ("addresses", "allowed"),
    [("203.0.113.7/32", True), ("10.1.0.0/16", True), ("0.0.0.0/0", False), ("128.0.0.0/1", False)],
)
def test_the_stack_refuses_a_wide_ssh_range(addresses, allowed):
    pattern = STACK["Parameters"]["SshFrom"]["AllowedPattern"]
    assert bool(re.fullmatch(pattern, addresses)) is allowed


def test_workers_may_write_the_bucket_and_nothing_else():
    statements = permissions("worker")
    assert any("s3:PutObject" in statement["Action"] for statement in statements)
    for statement in statements:
        assert all(re.fullmatch(r"s3:\w+", action) for action in statement["Action"])
        assert statement["Resource"]["Fn::Sub"].startswith("${Bucket.Arn}")


def test_the_head_may_end_only_this_clusters_instances():
    [ending] = [each for each in permissions("head") if "ec2:TerminateInstances" in each["Action"]]
    assert ending["Condition"] == {
        "StringEquals": {"ec2:ResourceTag/ray-cluster-name": CONFIG["cluster_name"]}
    }


def test_all_there_is_to_fill_in_is_in_one_place():
    before, _, after = (ROOT / "cluster.yaml").read_text().partition("\ncluster_name:")
    assert before.count("FILL_IN") == json.dumps(WRITTEN["metadata"]).count("FILL_IN")
    assert "FILL_IN" not in after


def test_nodes_get_the_whole_package_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = {
        Path(path).parts[0] for path in project["tool"]["setuptools"]["package-dir"].values()
    }
    needed = {*folders, project["project"]["readme"], "pyproject.toml", "constraints.txt"}
    lists = project["tool"]["setuptools"]["dynamic"]["dependencies"]["file"]
    needed |= {Path(path).parts[0] for path in lists}
    assert CONFIG["file_mounts"] == {f"~/trajorg/{name}": name for name in needed}
    assert all((ROOT / name).exists() for name in needed)


def test_nearly_every_region_has_the_instance_types():
    folder = Path(find_spec("moto").origin).parent / "ec2/resources/instance_type_offerings/region"
    regions = [gzip.decompress(file.read_bytes()).decode() for file in folder.glob("*.json.gz")]
    for node in NODES.values():
        name = json.dumps(node["node_config"]["InstanceType"])
        assert sum(name in offered for offered in regions) > 0.9 * len(regions)


@pytest.mark.parametrize("copy_arrives", [True, False])
def test_the_documented_commands_end_the_cluster_only_after_the_copy(tmp_path, copy_arrives):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/cluster.md").read_text("utf-8"), re.S)
    [commands] = [block for block in blocks if "ray down" in block]
    # Like rsync, this makes the last folder of the target's path and no other.
    copy = 'mkdir "$4" && echo report > "$4/report.html"' if copy_arrives else "false"
    ray = f"ray() {{ if [[ $1 == down ]]; then touch ended; else {copy}; fi; }}\n"
    subprocess.run(["bash", "-c", ray + commands], cwd=tmp_path)
    assert (tmp_path / "ended").exists() == copy_arrives


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        ((1, 8, 8), "run|my.yaml|seeds=[1, 2]|--out|my out/shard-3|--shard|3/8|--cpus|1|"),
        ((3, 7, 2), None),
        ((0, 7, 8), None),
    ],
)
def test_the_sbatch_script_takes_whole_arrays_only(tmp_path, array, expected):
    (tmp_path / "trajorg").write_text('#!/bin/sh\nprintf "%s|" "$@"')
    (tmp_path / "trajorg").chmod(0o755)
    numbers = zip(("MIN", "MAX", "COUNT", "ID"), (*array, 3), strict=True)
    environment = {f"SLURM_ARRAY_TASK_{name}": str(number) for name, number in numbers}
    command = ["bash", ROOT / "cluster/study.sbatch", "my.yaml", "my out", "seeds=[1, 2]"]
    environment["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == ((0, expected) if expected else (2, ""))
