"""Forked processes, each case in a Python of its own: the test runner has threads, and so would not fork."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from recommendations.engine.side_by_side import side_by_side
from tests.support.installation import ROOT
from tests.support.services import until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
PROGRAM = """
import os, signal, threading, time
from recommendations.engine.errors import InputError
from recommendations.engine.side_by_side import side_by_side
def refuse(task): raise InputError(f"Task {{task}} is wrong.")
def wait(task): os.write(1, f"{{os.getpid()}}\\n".encode()), time.sleep(600)
{before}
try:
    parent = os.getpid()
    with side_by_side({work}, may_fork=True) as each:
        print(list(each([1, 2])))
except (InputError, KeyboardInterrupt) as error:
    print(repr(error))
"""


def start(work, before=""):
    command = [sys.executable, "-c", PROGRAM.format(work=work, before=before)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, cwd=ROOT, text=True, start_new_session=True, **pipes)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_without_forking_the_work_stays_in_this_process():
    with side_by_side(lambda task: (task, os.getpid()), may_fork=False) as each:
        assert list(each([2, 1])) == [(2, os.getpid()), (1, os.getpid())]


@on_linux
@pytest.mark.parametrize(
    ("work", "said"),
    [
        ("lambda task: (task, os.getppid() == parent)", "[(1, True), (2, True)]"),
        ("refuse", "InputError('Task 1 is wrong.')"),
        (
            "lambda task: os.kill(os.getpid(), signal.SIGKILL)",
            "InputError('A part of the work was killed. The machine may be short of memory.')",
        ),
    ],
)
def test_results_and_errors_come_back_from_forked_processes(work, said):
    assert start(work).communicate(timeout=120)[0].strip() == said


@on_linux
def test_a_program_with_another_thread_does_not_fork():
    thread = "threading.Thread(target=time.sleep, args=[600], daemon=True).start()"
    assert start("lambda task: os.getpid() == parent", thread).communicate(timeout=120)[0].strip() == "[True, True]"


@on_linux
@pytest.mark.parametrize(
    ("send", "number", "said"), [(os.kill, signal.SIGKILL, ""), (os.killpg, signal.SIGINT, "KeyboardInterrupt()")]
)
def test_forked_processes_end_quietly_with_their_parent(send, number, said):
    process = start("wait", "signal.signal(signal.SIGINT, signal.default_int_handler)")
    children = [int(process.stdout.readline()) for _ in range(2)]
    send(process.pid, number)
    assert process.communicate(timeout=120)[0].strip() == said
    until(lambda: all(map(has_ended, children)))


SOLVED_WITH_HELPER_THREADS = """
import warnings, numpy as np
from scipy import optimize
warnings.simplefilter("ignore")
def solve(task):
    random = np.random.default_rng(0)
    sizes, worth = random.integers(1, 50, (8, 40)), random.integers(1, 50, 40)
    room = optimize.LinearConstraint(sizes, ub=sizes.sum(axis=1) // 2)
    return optimize.milp(-worth, constraints=room, integrality=1, bounds=(0, 1), options={"threads": 4}).fun
best = solve(0)
"""


@on_linux
def test_a_forked_process_can_use_the_solver_after_its_parent_has():
    process = start("lambda task: solve(task) == best", SOLVED_WITH_HELPER_THREADS)
    try:
        assert process.communicate(timeout=120)[0].strip() == "[True, True]"
    finally:
        process.kill()
