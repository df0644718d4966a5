import time

import pytest
from rounds.waiting import hanging, has_ended, until

from autoimprove.brief.schema import Resources
from autoimprove.errors import Failure
from autoimprove.run import budget
from autoimprove.run.rounds.backends import local

# The worker is the first Python among the script's ancestors.
KILL_WORKER = "p=$$; until ps -o comm= -p $p | grep -qi python; do p=$(ps -o ppid= -p $p | xargs); done; kill -9 $p"


def test_a_lost_worker_s_sample_is_taken_again(lab, tmp_path):
    once = f'if mkdir "{tmp_path}/killed"; then {KILL_WORKER}; fi'
    assert lab.begin().reasons(good={"a": 30, "also": once}, bad={"a": 90}) == {"bad": "worse", "good": "better"}
    assert (tmp_path / "killed").exists() and lab.seeds("good")[0] == lab.seeds("good")[1]


def test_workers_that_keep_dying_give_no_verdict(lab):
    with pytest.raises(Failure, match="lost 4 times"):
        lab.begin().play(good={"a": 30, "also": KILL_WORKER}, bad={"a": 90})
    assert lab.project.store.count() == 0


def test_a_killed_driver_leaves_no_process_and_resumes_without_sampling_twice(lab, tmp_path):
    mark = tmp_path / "hung"
    folder = lab.begin(noise=1).offer(bad={"a": 90}, good={"a": 30, "also": hanging(mark)})
    driver = lab.project.spawn("try", "--candidates", folder, "--slots", 2, "--foreground")
    until(lambda: mark.exists() and '"pairs":{"0"' in str(lab.project.store.state.rows()))
    driver.kill()
    driver.communicate()
    until(lambda: has_ended(mark))
    assert lab.project.json("try", "--candidates", folder)["note"] == "good"
    assert len(lab.seeds("bad")) == 2 and lab.project.store.count() == 2
    assert not any(name.startswith("round_") for name, _ in lab.project.store.state.rows())


def test_the_deadline_ends_the_work_and_keeps_nothing(lab, tmp_path, monkeypatch):
    mark = tmp_path / "hung"
    lab.begin()
    monkeypatch.setattr(budget.BudgetUse, "deadline", property(lambda usage: time.monotonic() + 4))
    assert set(lab.reasons(good={"a": 30, "also": hanging(mark)}, bad={"a": 90}).values()) <= {"timeout", "worse"}
    assert lab.project.read("model.sh") == lab.model() and (not mark.exists() or has_ended(mark))


def test_a_judge_that_cannot_run_beside_itself_goes_one_at_a_time(lab, tmp_path):
    port = f'mkdir "{tmp_path}/port" || exit 1; sleep $(cat "{tmp_path}/pause"); rmdir "{tmp_path}/port"'
    (tmp_path / "pause").write_text("0")
    lab.begin(also=port)
    (tmp_path / "pause").write_text("0.7")
    reasons = lab.reasons(good={"a": 30, "also": port}, bad={"a": 90, "also": port})
    assert reasons == {"bad": "worse", "good": "better"}


def test_slots_follow_the_cores_and_the_brief(monkeypatch):
    monkeypatch.setattr(local.system, "cores", lambda: list(range(8)))
    wants = [{}, {"cpus": 3}, {"cpus": 0.25}, {"cpus": 64}, {"gpus": 1}]
    assert [local.slots_for(Resources(**keys)) for keys in wants] == [8, 2, 32, 1, 1]


@pytest.mark.skipif(local.slots_for(Resources()) < 2, reason="needs two cores")
def test_timed_code_that_uses_threads_gets_the_machine_to_itself(lab):
    threaded = (
        "import hashlib, threading\ndef work(numbers):\n"
        "    helper = threading.Thread(target=hashlib.pbkdf2_hmac, args=('sha256', b'', b'', ROUNDS))\n"
        "    helper.start()\n    helper.join()\n    return sum(numbers)\nROUNDS = 5000"
    )
    lab.project.function(threaded).begin()
    printed = lab.project.cli("try", "--candidates", lab.offer(a=threaded + " * 9", b=threaded + " * 10"))
    assert "samples now run one at a time" in printed and "round of 2: REVERT" in printed
