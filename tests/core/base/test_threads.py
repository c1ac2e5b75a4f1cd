"""The default number of threads, and the CPU quota that limits it."""

import math

import pytest

from velora_core._base import threads

VERSION_1 = "4:memory:/job\n3:cpu,cpuacct:/job\n0::/\n"


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 2.5),
        ("0::/\n", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/farm/job\n", {"farm/cpu.max": "200 100", "farm/job/cpu.max": "800 100"}, 2),
        (
            VERSION_1,
            {"cpu,cpuacct/cpu.cfs_quota_us": "300\n", "cpu,cpuacct/cpu.cfs_period_us": "100\n"},
            3,
        ),
        (
            VERSION_1,
            {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "cpu,cpuacct/cpu.cfs_period_us": "100\n"},
            math.inf,
        ),
    ],
)
def test_the_quota_is_the_least_of_the_control_groups(tmp_path, groups, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert threads.cpu_quota(tmp_path) == cores


def test_a_system_without_control_groups_has_no_quota(tmp_path):
    assert threads.cpu_quota(tmp_path) == math.inf


@pytest.mark.parametrize("quota", [0.2, 1, 1.9])
def test_a_quota_of_under_two_cores_gives_one_thread(monkeypatch, quota):
    monkeypatch.setattr(threads, "cpu_quota", lambda: quota)
    assert threads.default_threads() == 1
