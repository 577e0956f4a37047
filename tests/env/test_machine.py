"""The RAM that is free, in control groups laid out as Linux lays them out."""

from types import SimpleNamespace

import psutil
import pytest

from faq_env.support import machine

GB = 10**9
V2 = {"memory.max": 4 * GB, "memory.current": 3 * GB, "memory.stat": f"anon 5\ninactive_file {GB}"}
V1 = {
    "memory.limit_in_bytes": 4 * GB,
    "memory.usage_in_bytes": 3 * GB,
    "memory.stat": f"inactive_file 1\ntotal_active_file {GB}",
}


@pytest.mark.parametrize(
    ("memberships", "groups", "free"),
    [
        ("0::/", {"": V2}, 2),
        ("0::/job/step", {"job": V2, "job/step": V2 | {"memory.max": "max"}}, 2),
        ("0::/job/step", {"job": V2, "job/step": V2 | {"memory.max": 3 * GB}}, 1),
        ("5:cpu:/\n4:memory:/docker/abc\n0::/", {"memory": V1}, 2),
        ("4:memory:/job", {"memory/job": V1, "memory": V1 | {"memory.limit_in_bytes": 2**63 - 4096}}, 2),
        ("0::/", {"": V2 | {"memory.max": "max"}}, 50),
        (None, {}, 50),
    ],
)
def test_the_tightest_limit_counts_and_cached_files_do_not(tmp_path, monkeypatch, memberships, groups, free):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=50 * GB))
    monkeypatch.setattr(machine, "MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    if memberships:
        (tmp_path / "cgroup").write_text(memberships)
    for group, contents in groups.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            (tmp_path / group / name).write_text(f"{content}\n")
    machine.check_ram(free * GB // 8, "the records", "keep fewer")
    with pytest.raises(ValueError, match=f"and {free}.0 GB is free: keep fewer"):
        machine.check_ram(free * GB // 8 + 1, "the records", "keep fewer")
