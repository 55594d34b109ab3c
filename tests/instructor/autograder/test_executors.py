"""Grading in local processes, and on a loopback Dask cluster that may fail."""

import os
import select
import signal
import socket
import subprocess
import sys

import dask
import pytest
from distributed import LocalCluster, SchedulerPlugin

from cs231n._support.errors import CourseError
from cs231n.instructor.autograder import executors
from cs231n.instructor.autograder.sandbox import SandboxConfig
from tests.helpers.submissions import read_grades, replace_in_submission, write_submissions
from tests.helpers.toy_submissions import DOUBLED_GRADIENT_MUTATION

# Runs a student function that holds the FIFO sys.argv[1] open for a minute.
GRADER_SCRIPT = """
import sys
from cs231n.checks.outcomes import SubmissionSource
from cs231n.checks.runner import Runner
from cs231n.instructor.autograder.executors import start_workers
from cs231n.instructor.autograder.sandbox import SandboxConfig

def run_student_code(fifo):
    source = f"import time\\ndef f():\\n    with open({fifo!r}, 'w'): time.sleep(60)"
    Runner(SubmissionSource({"m": source}, {})).run_case("m.py", "f", {})

if __name__ == "__main__":
    with start_workers(None, SandboxConfig("none")) as (executor, _):
        executor.submit(run_student_code, sys.argv[1]).result()
"""
# A separate process, so that its stderr includes whatever Dask logs.
MAIN_WITH_SHORT_TIMEOUT = """
import pathlib, sys
from cs231n.cli import main
from cs231n.instructor.autograder import executors
executors.CLUSTER_TIMEOUT = 2.0
raise SystemExit(main(sys.argv[2:], pathlib.Path(sys.argv[1])))
"""


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster:
        yield cluster
        with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
            cluster.close()  # which otherwise spends 30 s connecting to a closed scheduler


class FailAfterFirstResult(SchedulerPlugin):
    """Runs the coroutine function `fail` once the client has received and released one result."""

    def __init__(self, scheduler, fail):
        self.scheduler, self.fail = scheduler, fail

    def transition(self, key, start, finish, *args, **kwargs):
        if start == "memory" and self.fail:
            self.scheduler.loop.add_callback(self.fail)
            self.fail = None


def run_job(executor, function, *arguments):
    (future,) = executor.wait_for_jobs([executor.submit(function, *arguments)])
    return future


@pytest.mark.slow
@pytest.mark.parametrize(
    "component, expected", [("worker", "no workers"), ("scheduler", "scheduler was lost")]
)
def test_grading_resumes_after_a_cluster_failure(
    toy_registry, run_toy_command, cluster, toy_submission, tmp_path, capsys, component, expected
):
    scheduler = cluster.scheduler
    fail = cluster.workers[0].close if component == "worker" else scheduler.close
    scheduler.add_plugin(FailAfterFirstResult(scheduler, fail))
    source = write_submissions(tmp_path / "in", dict.fromkeys("abcdef", toy_submission))
    command = ["grade", str(source), "--out", str(tmp_path / "out"), "--unconfined"]

    arguments = [*command, "--scheduler", cluster.scheduler_address]
    result = subprocess.run(
        [sys.executable, "-c", MAIN_WITH_SHORT_TIMEOUT, toy_registry.root, *arguments],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 2 and expected in result.stderr and "Traceback" not in result.stderr
    saved = list(tmp_path.glob("out/records/students/*"))
    assert 0 < len(saved) < 6

    assert run_toy_command(*command) == 0
    assert f"({6 - len(saved)} new or changed)" in capsys.readouterr().out
    assert [row["total"] for row in read_grades(tmp_path / "out").values()] == ["42"] * 6


def test_unreachable_scheduler_is_reported(monkeypatch):
    monkeypatch.setattr(executors, "CLUSTER_TIMEOUT", 0.2)
    with socket.socket() as reserved:  # bound but not listening, so connections are refused
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with (
            pytest.raises(CourseError, match=f"Cannot connect to the Dask cluster at {address}"),
            executors.start_workers(address, SandboxConfig("none")),
        ):
            pass


@pytest.mark.slow
def test_job_exception_is_not_a_cluster_failure(cluster):
    with executors.start_workers(cluster.scheduler_address, SandboxConfig("none")) as (executor, _):
        assert isinstance(run_job(executor, int, "x").exception(), ValueError)
        assert run_job(executor, abs, -1).result() == 1


@pytest.mark.slow
def test_killed_worker_is_a_cluster_failure(cluster, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    with (
        executors.start_workers(cluster.scheduler_address, SandboxConfig("none")) as (executor, _),
        pytest.raises(CourseError, match="workers died"),
    ):
        run_job(executor, os._exit, 1)


def test_dask_workers_give_the_same_grades(cluster, toy_submission, run_toy_grade, tmp_path):
    incorrect = replace_in_submission(toy_submission, *DOUBLED_GRADIENT_MUTATION)
    submissions = {"a": toy_submission, "b": incorrect, "c": toy_submission}
    source = write_submissions(tmp_path / "in", submissions)
    rows = run_toy_grade(source, tmp_path / "remote", "--scheduler", cluster.scheduler_address)
    assert cluster.scheduler.task_prefixes["run_grading_job"].state_counts["memory"] == 3
    assert rows == run_toy_grade(source, tmp_path / "local")
    assert [row["total"] for row in rows.values()] == ["42", "40", "42"]


def test_interrupt_is_deferred_until_the_next_job():
    previous_handler, results = signal.signal(signal.SIGINT, signal.default_int_handler), []
    with (
        pytest.raises(KeyboardInterrupt),
        executors.start_workers(None, SandboxConfig()) as (executor, _),
    ):
        future = executor.submit(abs, -1)
        signal.raise_signal(signal.SIGINT)
        results.append(future.result())
        results.append(executor.submit(abs, -2))
    assert results == [1]
    assert signal.signal(signal.SIGINT, previous_handler) is signal.default_int_handler


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a process with its parent")
def test_workers_exit_when_the_grader_is_killed(tmp_path):
    (tmp_path / "grader.py").write_text(GRADER_SCRIPT)
    os.mkfifo(tmp_path / "fifo")
    command = [sys.executable, tmp_path / "grader.py", tmp_path / "fifo"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as grader,
        (tmp_path / "fifo").open() as fifo,
    ):
        grader.kill()
        for pipe in (grader.stdout, fifo):  # a pipe reaches EOF when all of its writers have exited
            assert select.select([pipe], [], [], 10)[0] and not pipe.read()
