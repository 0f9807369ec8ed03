"""Many connections make small and large calls, among random cancels and engine kills. It prints TAP.

The server must be private and on this host, since its engine is killed and its processes are inspected.
A new engine would hide what the last one leaked, so the kills all fall in the first half of the calls.
"""

import argparse
import os
import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Optional

sys.path.insert(0, str(Path(__file__).parent.parent / "bench"))
from client import QueryError, Row  # noqa: E402
from postgres import QUERY_CANCELED, Connection  # noqa: E402

DATABASE = "gputrace_soak"
LARGE_SHARE = 0.1
CANCEL_SHARE = 0.1
HANG_SECONDS = 300
HEAP_TRIM_SECONDS = 3  # an idle engine gives its heap back after 2
ENGINE_LOST = ("08006", "55000")

# What may be kept for reuse: by malloc and the driver in the engine, by malloc and the catalog caches in a backend.
SLACK = {"mappings": 0.25, "private MB": 0.25}
LEAST_SLACK = {"mappings": 16, "private MB": 32, "context kB": 1024}

Usage = dict[str, int]


def process_usage(pid: int) -> Usage:
    """Descriptors of tables are PostgreSQL's to keep."""
    folder = Path(f"/proc/{pid}")
    files = [os.path.realpath(link) for link in (folder / "fd").iterdir()]
    maps = (folder / "maps").read_text().splitlines()
    (private,) = (line for line in (folder / "status").read_text().splitlines() if line.startswith("RssAnon"))
    return {"descriptors": sum("pgsql_tmp" in file or "/data/" not in file for file in files),
            "shared mappings": sum("memfd:gputrace" in line for line in maps),
            "mappings": len(maps), "private MB": int(private.split()[1]) // 1024}


class Soak:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.observer = Connection(f"dbname={DATABASE}")
        self.observer.run((Path(__file__).parent / "calls.sql").read_text())
        calls = self.observer.run("SELECT kind, source FROM calls").rows
        self.small = [call for call in calls if str(call[1]).startswith("small")]
        self.large = [call for call in calls if call not in self.small]
        self.clients = [Connection(f"dbname={DATABASE}") for _ in range(options.connections)]
        self.outcomes: list[str] = []
        self.kill_steps = 0  # odd while an engine is dying
        self.checks: list[bool] = []

    def check(self, passed: bool, name: str) -> None:
        self.checks.append(passed)
        print(f"{'ok' if passed else 'not ok'} {len(self.checks)} - {name}", flush=True)

    def call(self, client: Connection, call: Row, dice: random.Random, cancel_after: Optional[float] = None) -> str:
        kill_steps = self.kill_steps
        client.run(f"SET gputrace.executor = {dice.choice(self.options.executors)}; SET safety.round = {dice.randrange(500)};"
                   f"SET parallel_setup_cost = {dice.choice([0, 1e9]) if call in self.large else 1e9}")
        client.send("SELECT outcome('%s', '%s')" % call)
        if cancel_after is not None and not client.wait(cancel_after):
            client.cancel()
        if not client.wait(HANG_SECONDS):
            print(f"Bail out! {call} hangs in backend {client.pid}", flush=True)
            os._exit(2)
        try:
            outcome = str(client.receive().rows[0][0])
        except QueryError as error:
            if error.sqlstate == QUERY_CANCELED and cancel_after is not None:
                return "cancelled"
            outcome = str(error)
        if outcome.startswith(ENGINE_LOST) and "engine" in outcome and (kill_steps % 2 or kill_steps != self.kill_steps):
            return "lost with the engine"
        return outcome if outcome == "right" else f"UNEXPECTED in {call}: {outcome[:300]}"

    def work(self, client: Connection, calls: int, seed: float) -> None:
        dice = random.Random(seed)
        for _ in range(calls):
            call = dice.choice(self.large if dice.random() < LARGE_SHARE else self.small)
            cancel_after = 10**dice.uniform(-4, -1) if dice.random() < CANCEL_SHARE else None
            self.outcomes.append(self.call(client, call, dice, cancel_after))

    def engine_pid(self) -> int:
        return int(self.observer.value("SELECT engine_pid FROM gputrace_status()"))

    def kill_engine(self) -> None:
        pid = self.engine_pid()
        assert pid > 1 and b"gputrace-engine" in Path(f"/proc/{pid}/cmdline").read_bytes(), "the server is not on this host"
        self.kill_steps += 1
        os.kill(pid, signal.SIGKILL)
        while Path(f"/proc/{pid}").exists():
            time.sleep(0.001)
        self.kill_steps += 1

    def phase(self, calls: int, kills: int) -> None:
        first, count = len(self.outcomes), len(self.clients)
        with ThreadPoolExecutor(count) as pool:
            workers = [pool.submit(self.work, client, (calls + i) // count, random.random())
                       for i, client in enumerate(self.clients)]
            for moment in sorted(random.randrange(calls) for _ in range(kills)):
                while len(self.outcomes) < first + moment and not all(worker.done() for worker in workers):
                    time.sleep(0.005)
                self.kill_engine()
            for worker in workers:
                worker.result()

    def usage(self) -> tuple[Usage, list[Usage]]:
        """The engine's and each backend's, when each has just made a call and so has its one idle socket."""
        backends = []
        for client in self.clients:
            self.call(client, self.small[0], random.Random(0))
            contexts = client.value("SELECT sum(total_bytes)::bigint / 1024 FROM pg_backend_memory_contexts")
            backends.append(process_usage(client.pid) | {"context kB": int(contexts)})
        while self.observer.value("SELECT connections FROM gputrace_status()") != str(len(self.clients) + 1):
            time.sleep(0.01)
        held = int(self.observer.value("SELECT memory_when_emptied()"))
        time.sleep(HEAP_TRIM_SECONDS)
        return process_usage(self.engine_pid()) | {"bytes held": held}, backends

    def compare(self, who: str, before: list[Usage], after: list[Usage]) -> None:
        for measure in before[0]:
            began, ended = max(((b[measure], a[measure]) for b, a in zip(before, after)), key=lambda pair: pair[1] - pair[0])
            slack = max(began * SLACK.get(measure, 0), LEAST_SLACK.get(measure, 0))
            self.check(ended <= began + slack, f"{who}: {measure} began at {began} and ended at {ended}")

    def run(self) -> bool:
        calls, kills = self.options.calls, self.options.kills
        started = time.monotonic()
        print("#", self.observer.value("SELECT string_agg(name, ', ') FROM gputrace_devices() WHERE usable"))
        self.phase(calls // 10, 0)
        _, backends_before = self.usage()
        self.phase(calls * 4 // 10, kills)
        self.phase(calls // 10, 0)
        engine_before, _ = self.usage()
        engine = self.engine_pid()
        self.phase(calls - len(self.outcomes), 0)
        engine_after, backends_after = self.usage()

        counts = Counter(self.outcomes)
        print(f"# {len(self.outcomes)} calls on {len(self.clients)} connections, in {time.monotonic() - started:.0f} s")
        for outcome, count in counts.most_common(20):
            print(f"# {count:6} {outcome}")
        self.check(not any("UNEXPECTED" in outcome for outcome in counts), "every answer is right, and every error has its cause")
        self.check(all(counts[kind] for kind in ("right", "cancelled", "lost with the engine")), "cancels and kills met running calls")
        self.check(self.engine_pid() == engine, "one engine served all that came after the last kill")
        self.compare("the engine", [engine_before], [engine_after])
        self.compare("the backend that grew most", backends_before, backends_after)
        left = self.observer.value("SELECT count(*) FROM pg_ls_dir('base/pgsql_tmp') name WHERE name NOT LIKE '%gputrace%'")
        self.check(left == "0", "no temporary file is left")
        print(f"1..{len(self.checks)}")
        return all(self.checks)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--connections", type=int, default=64, help="at most 90 (default: 64)")
    parser.add_argument("--calls", type=int, default=10_000, help="in all (default: 10000)")
    parser.add_argument("--kills", type=int, default=20, help="(default: 20)")
    parser.add_argument("--executors", nargs="+", choices=["vulkan", "cpu"], default=["vulkan", "cpu"], help="(default: both)")
    parser.add_argument("--installed", action="store_true", help="build nothing; use the gputrace in PG_CONFIG's tree")
    options = parser.parse_args()
    with Connection() as administrator:
        administrator.run(f"CREATE DATABASE {DATABASE}")
        try:
            return 0 if Soak(options).run() else 1
        finally:
            administrator.run(f"DROP DATABASE {DATABASE} WITH (FORCE)")


if __name__ == "__main__":
    sys.exit(main())
