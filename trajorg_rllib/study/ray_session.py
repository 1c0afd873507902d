"""Start Ray quietly, or join a cluster. The only place that does either.

Left alone, Ray listens on the LAN, looks up a route to a public address, and asks cloud metadata
services where it runs, even with its usage reports and dashboard off.
"""

import logging
import math
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from trajorg_analysis.errors import InputError
from trajorg_analysis.garbage import no_collecting
from trajorg_rllib.study.stopping import signals_as_ctrl_c

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, each worker would rebuild the venv
    "RAY_ENABLE_AUTO_CONNECT": "0",  # never start a second Ray, with its defaults, by accident
    "TUNE_DISABLE_AUTO_INIT": "1",
}
LOCAL = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback only; it works on Linux too
    "RAY_AUTH_MODE": "token",
    "RAY_enable_metrics_collection": "0",  # nobody reads them, and they cost CPU
    "RAY_task_events_report_interval_ms": "0",
    "OMP_NUM_THREADS": "1",  # a trial has one core
    "RAY_worker_niceness": "0",  # Ray would let any other program starve the trials
}
NO_LOGS = {"log_to_driver": False, "logging_level": logging.ERROR}
UNSTARTED: dict[str, Any] = dict.fromkeys(
    ["start_api_server", "start_monitor", "start_log_monitor"], lambda *_, **__: None
)
OBJECT_STORE_BYTES = 2**30  # only remote runners' rollouts pass through it


@contextmanager
def ray_session(cpus: int | None = None, address: str | None = None) -> Iterator[None]:
    """Ray for the length of the block: on this machine's loopback, or the cluster at `address`."""
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, QUIET))
        import ray

        if not ray.is_initialized():  # or else the caller has started their own
            stack.enter_context(_leaving_signals_alone())
            stack.enter_context(_joined(address) if address else _started(cpus))
        yield


@contextmanager
def without_ray() -> Iterator[None]:
    """Let an RLlib Algorithm with no remote workers run in this process, with no Ray started.

    All that it asks of Ray is to put its config and weights in the object store, and get them.
    """
    with patch.dict(os.environ, QUIET | LOCAL):
        import ray

        with patch.multiple(ray, put=_itself, get=_itself, is_initialized=lambda: True):
            yield


def _itself(value: Any, **_: Any) -> Any:
    return value


@contextmanager
def _leaving_signals_alone() -> Iterator[None]:
    """Ray would answer SIGTERM with a native crash dump, and exit with no cleaning up."""
    from ray._private import ray_constants, utils

    with ExitStack() as stack:
        stack.enter_context(patch.object(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True))
        stack.enter_context(patch.object(utils, "set_sigterm_handler", lambda _: None))
        stack.enter_context(signals_as_ctrl_c())
        yield


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    try:
        ray.init(address=address, **NO_LOGS)
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"cannot join the Ray cluster at {address}: {cause}") from error
    try:
        yield
    finally:
        _shut_down()


@contextmanager
def _started(cpus: int | None) -> Iterator[None]:
    import ray

    # A short path, since Ray puts sockets there, whose paths are limited to about 100 bytes.
    scratch = TemporaryDirectory(
        prefix="trajorg-", dir="/tmp" if os.name == "posix" else None, ignore_cleanup_errors=True
    )
    with scratch, loopback_only():
        try:
            ray.init(
                address="local",
                num_cpus=cpus or available_cpus(),
                num_gpus=0,
                include_dashboard=False,
                object_store_memory=OBJECT_STORE_BYTES,
                _temp_dir=scratch.name,
                **NO_LOGS,
            )
            yield
        finally:
            _shut_down()


def _shut_down() -> None:
    """Ray ends the process if another thread collects one of its references while it shuts down."""
    import ray

    with no_collecting():
        ray.shutdown(wait_for_processes=True)


@contextmanager
def loopback_only() -> Iterator[None]:
    """Ray nodes started in this block listen on loopback, with a fresh token, and send nothing."""
    token = {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
    with patch.dict(os.environ, QUIET | LOCAL | token):
        from ray._private import node, ray_constants
        from ray._private.authentication_test_utils import reset_auth_token_state

        # Ray reads both once, and the caller may have imported it already.
        reset_auth_token_state()
        with (
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
            # No setting stops the API server's metadata requests. The other two serve an
            # autoscaler and a log stream that a local run does not have.
            patch.multiple(node.Node, **UNSTARTED),
        ):
            yield
    reset_auth_token_state()


def available_cpus() -> int:
    """The cores that this process may use. Ray heeds a container's quota, but not an affinity."""
    from ray._private.utils import get_num_cpus

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else math.inf
    return int(max(1, min(get_num_cpus(), allowed)))
