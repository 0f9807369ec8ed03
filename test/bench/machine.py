"""Finds the executors, and describes what a run ran on."""

import datetime
import os
import re
from pathlib import Path
from typing import Optional

from duck import DuckDB
from server import Server


def usable_executors(server: Server) -> list[str]:
    with server.connect() as connection:
        has_vulkan = connection.value("SELECT bool_or(usable AND name <> 'cpu') FROM gputrace_devices()") == "t"
    return ["vulkan", "cpu"] if has_vulkan else ["cpu"]


def open_device(server: Server, executor: str) -> str:
    """Returns its name. No later call pays for starting the engine or opening the device."""
    with server.connect(executor) as connection:
        connection.run("SELECT FROM gputrace_score_summary('SELECT 1 AS operation, 1 AS duration, false AS is_error')")
        return connection.value("SELECT device FROM gputrace_last_run()")


def host() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{model[1] if model else os.uname().machine}, {os.cpu_count()} cores, {memory:.0f} GB"


def describe(server: Server, executors: list[str], duckdb: Optional[DuckDB]) -> dict[str, str]:
    with server.connect() as connection:
        version, buffers, jit, extension = connection.row("""
            SELECT split_part(current_setting('server_version'), ' ', 1), current_setting('shared_buffers'),
                CASE WHEN pg_jit_available() THEN 'on' ELSE 'off' END, extversion
            FROM pg_extension WHERE extname = 'gputrace'""")
    return {
        "date": datetime.date.today().isoformat(),
        "client's host": host(),
        "threads": str(server.threads),
        "gputrace": extension,
        **{f"{executor} executor": open_device(server, executor) for executor in executors},
        "PostgreSQL": f"{version}, shared_buffers {buffers}, JIT {jit}",
        "DuckDB": duckdb.version or "" if duckdb else "none found",
    }
