"""What a process has used, as the kernel counts it."""

import os
from collections import Counter
from pathlib import Path


def _status_bytes(pid: int, field: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def resident_bytes(pid: int) -> int:
    return _status_bytes(pid, "VmRSS")


def peak_bytes(pid: int) -> int:
    return _status_bytes(pid, "VmHWM")


def cpu_ns_by_thread(pid: int) -> Counter[str]:
    """By the names of the threads that are alive."""
    used: Counter[str] = Counter()
    for task in Path(f"/proc/{pid}/task").iterdir():
        used[(task / "comm").read_text().strip()] += int(
            (task / "schedstat").read_text().split()[0]
        )
    return used


def cpu_s(pid: int) -> float:
    """Of all its threads, in the kernel too."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
