"""Tests that need a Ray cluster. test_ray.py runs them, in namespaces of their own."""

import contextlib
import json
import socket
import tempfile
import time
from unittest import mock

import psutil
import pytest
from rounds.waiting import hanging, has_ended, until

from autoimprove.run import budget
from autoimprove.run.rounds import play
from autoimprove.run.session import opened

ON_A_GPU = {"resources": {"cpus": 1, "gpus": 1}}


@pytest.fixture(scope="module")
def address():
    """A head that takes no work, and two workers that each claim a GPU."""
    assert not any(up.isup for name, up in psutil.net_if_stats().items() if name != "lo"), "run test_ray.py instead"
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps Ray to loopback
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        from ray.cluster_utils import Cluster

        small = {"node_ip_address": "127.0.0.1", "object_store_memory": 80 * 2**20}
        # Even with the dashboard off, its process starts and asks which cloud it is in.
        with mock.patch("ray._private.node.Node.start_api_server"):
            head = {"num_cpus": 0, "include_dashboard": False, "include_log_monitor": False, "no_monitor": True}
            head["_system_config"] = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
            cluster = Cluster(initialize_head=True, head_node_args=head | small, enable_token_auth=False)
        for _ in range(2):
            cluster.add_node(num_cpus=1, num_gpus=1, **small)
        assert cluster.address.startswith("127.0.0.1:")
        yield cluster.address
        cluster.shutdown()


def test_a_single_try_runs_wholly_on_the_cluster(lab, address):
    lab.begin(**ON_A_GPU).project.write("model.sh", lab.model(a=30, also='[ "$CUDA_VISIBLE_DEVICES" ] || exit 1'))
    result = lab.project.json("try", "-m", "needs a GPU", "--ray", address)
    assert (result["verdict"], result["gain"], result["round"]) == ("keep", 0.2, None)
    assert not lab.project.store.set_aside()


def test_a_file_that_was_not_shipped_is_not_held_against_a_candidate(lab, address):
    lab.project.write(".env", "KEY=1")
    lab.begin(oracle={"command": 'test -n "$(cat .env)"'}).project.write("model.sh", lab.model(a=30))
    result = lab.project.json("try", "-m", "good", "--ray", address, code=1)
    assert "the incumbent fails on the node" in result["error"] and "resources.ship" in result["next"]
    assert lab.project.store.count() == 0 and lab.project.read("model.sh") == lab.model(a=30)


def test_the_deadline_cancels_remote_work(lab, address, tmp_path, monkeypatch):
    mark = tmp_path / "hung"
    lab.begin().project.write("model.sh", lab.model(a=30, also=hanging(mark)))
    clock = mock.Mock(monotonic=lambda: time.monotonic() + 1e6 * mark.exists())
    monkeypatch.setattr(budget.BudgetUse, "deadline", time.monotonic() + 1e5)
    monkeypatch.setattr("autoimprove.workloads.context.time", clock)
    with opened(lab.project.root, "try") as session:
        (made,) = play.attempt_round(session, [("hangs", session.on_disk())], ray=address)
    assert (made.verdict.reason, made.verdict.why) == ("timeout", "the run's time budget ended before a verdict")
    until(lambda: has_ended(mark))


def test_no_cluster_is_an_error_at_once(lab):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        lab.project.prose().begin().write("docs/copy.txt", "30 days")
        printed = lab.project.cli("try", "-m", "cut", "--ray", f"127.0.0.1:{unused.getsockname()[1]}", code=1)
    assert "there is no Ray cluster at" in printed


def test_a_round_that_loses_a_worker_gives_the_same_verdicts_as_a_local_one(lab, address, tmp_path):
    mark = tmp_path / "hung"
    field = {"good": {"a": 30, "also": hanging(mark)}, "bad": {"a": 90}, "broken": {"also": "exit 1"}}
    folder = lab.begin(noise=1, **ON_A_GPU).offer(**field)
    driver = lab.project.spawn("try", "--candidates", folder, "--ray", address, "--json")
    until(lambda: mark.exists() or driver.poll() is not None)
    (raylet,) = [parent for parent in psutil.Process(int(mark.read_text())).parents() if parent.name() == "raylet"]
    for process in [raylet, *raylet.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    out, err = driver.communicate(timeout=600)
    assert driver.returncode == 0, out + err
    remote = {made["note"]: made["reason"] for made in json.loads(out)["tries"]}
    assert lab.seeds("good")[0] == lab.seeds("good")[1]
    lab.project.cli("abort")
    assert remote == lab.begin(noise=1).reasons(**field) == {"good": "better", "bad": "worse", "broken": "crashed"}
