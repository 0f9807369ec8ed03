"""The benchmark, against a running server. scripts/bench starts one and runs this."""

import argparse
import sys
import time
from contextlib import ExitStack
from types import ModuleType

import machine
import options
import sections
from client import QueryError
from duck import DuckDB
from harness import Bench
from results import Results
from server import Server, postgresql_conf
from spans import brief
from tables import Tables


def prepare(chosen: argparse.Namespace, cleanup: ExitStack) -> Bench:
    server = Server(chosen.threads, chosen.timeout)
    server.create_database()
    if not chosen.keep:
        cleanup.callback(server.drop_database)
    with server.connect() as connection:
        connection.run("CREATE EXTENSION IF NOT EXISTS gputrace")

    duckdb = DuckDB(chosen.duckdb, chosen.threads) if chosen.duckdb else None
    if duckdb:
        cleanup.callback(duckdb.close)
    executors = list(dict.fromkeys(chosen.executor or machine.usable_executors(server)))
    results = Results(chosen.json, {"spans": brief(chosen.spans), **machine.describe(server, executors, duckdb)})
    for name, value in results.setup.items():
        print(f"{name}: {value}")
    print("The targets are meant for 100M spans, a GPU and 16 cores. A target's ratio is 1 or more when it is met.")
    return Bench(server, Tables(server, duckdb), results, chosen, executors)


def run(bench: Bench, modules: dict[str, ModuleType]) -> None:
    start = time.monotonic()
    for name, module in modules.items():
        print(f"\n== {name} (at {time.monotonic() - start:.0f} s)", flush=True)
        with bench.surviving(f"section {name}"):
            module.run(bench)
    print(f"\nThe run took {time.monotonic() - start:.0f} s.")
    bench.results.conclude()


def main() -> int:
    modules = sections.discover()
    chosen = options.parse(modules)
    if chosen.settings:
        print(*postgresql_conf(chosen.spans, chosen.threads), sep="\n")
        return 0
    try:
        with ExitStack() as cleanup:
            bench = prepare(chosen, cleanup)
            run(bench, {name: modules[name] for name in chosen.sections})
    except (QueryError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 1 if bench.results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
