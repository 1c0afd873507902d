# A Ray cluster on AWS: one on-demand head, and spot workers that come and go with the runs.
# From this folder: `ray up cluster.yaml`. The steps are in docs/cluster.md.

# All that there is to fill in. The first four are outputs of the stack in cluster/aws.yaml.
metadata:
  region: &region FILL_IN
  image: &image ami-FILL_IN
  security_group: &security_group sg-FILL_IN
  storage: &storage echo 'export TRAJORG_STORAGE=s3://FILL_IN' >> ~/trajorg.env
  # Nearly every region has these two. Where there is c7a.4xlarge, its 16 CPUs are whole cores.
  head_type: &head_type m5.large
  worker_type: &worker_type c7i.4xlarge  # 16 CPUs, 32 GB; a run takes one CPU and about 1 GB
  most_workers: &most_workers 4

cluster_name: trajorg  # the head's role may manage only instances of this name
auth_mode: token
max_workers: *most_workers
upscaling_speed: *most_workers  # all at once; by default the group would start with one
idle_timeout_minutes: 2

provider:
  type: aws
  region: *region
  cache_stopped_nodes: false  # or `ray down` would only stop the head, and its disk would cost on

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:  # holds the driver and the study folder, and trains nothing
    resources: {CPU: 0}
    node_config:
      <<: &every_node
        ImageId: *image
        SecurityGroupIds: [*security_group]  # without one, Ray opens SSH to the world
        MetadataOptions: {HttpTokens: required}
        BlockDeviceMappings:
          - DeviceName: /dev/sda1
            Ebs: {VolumeSize: 40, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}
      InstanceType: *head_type
      IamInstanceProfile: {Name: trajorg-head}
  worker:
    resources: {}
    min_workers: 0
    max_workers: *most_workers
    node_config:
      <<: *every_node
      InstanceType: *worker_type
      IamInstanceProfile: {Name: trajorg-worker}
      InstanceMarketOptions: {MarketType: spot}

# Named one by one: Ray reads every file of a mounted folder, even those that it does not copy.
file_mounts:
  ~/trajorg/README.md: README.md
  ~/trajorg/pyproject.toml: pyproject.toml
  ~/trajorg/constraints.txt: constraints.txt
  ~/trajorg/requirements-training.txt: requirements-training.txt
  ~/trajorg/analysis: analysis
  ~/trajorg/configs: configs
  ~/trajorg/trajorg_rllib: trajorg_rllib
rsync_exclude: [__pycache__]

setup_commands:
  # fastcluster has no build for Python 3.14, so it is compiled.
  - >-
    python3 -c 'import ensurepip' 2> /dev/null && command -v g++ || { cloud-init status --wait;
    sudo apt-get update -q &&
    sudo apt-get install -qy -o DPkg::Lock::Timeout=300 python3-venv python3-dev g++; }
  - test -x ~/venv/bin/uv || { python3 -m venv ~/venv && ~/venv/bin/pip install -q uv==0.14.1; }
  # uv knows where torch's CPU build is. pip would fetch the CUDA build, of several GB.
  - >-
    cd ~/trajorg && rm -rf build && ~/venv/bin/uv pip install --python ~/venv --torch-backend cpu
    --constraint constraints.txt --reinstall-package trajorg .
  - >-
    echo 'export PATH=~/venv/bin:$PATH OMP_NUM_THREADS=1 RAY_AUTH_MODE=token
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=disabled' > ~/trajorg.env
  - *storage
  - grep -q trajorg.env ~/.bashrc || echo 'source ~/trajorg.env' >> ~/.bashrc
head_setup_commands:
  - uv pip install --python ~/venv --constraint ~/trajorg/constraints.txt boto3==1.45.15
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n hard; RAY_USAGE_STATS_ENABLED=0 ray start --head --port=6379 --num-cpus=0
    --include-dashboard=false --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n hard; ray start --address=$RAY_HEAD_IP:6379
