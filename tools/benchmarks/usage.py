"""What processes have used, as Linux counts it."""

import os
import resource
from pathlib import Path


def children_cpu() -> float:
    """Seconds, of all child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def written_bytes(pid: int) -> int:
    return _figure(pid, "io", "write_bytes")


def resident_mb(pid: int, peak: bool = False) -> float:
    return _figure(pid, "status", "VmHWM" if peak else "VmRSS") * 1024 / 1e6


def _figure(pid: int, file: str, key: str) -> int:
    return int(Path(f"/proc/{pid}/{file}").read_text().split(key + ":")[1].split()[0])
