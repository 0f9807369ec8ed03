"""The benchmark's database, and the settings of its server and connections."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

from client import QueryError, literal
from postgres import Connection

DATABASE = "gputrace_bench"
MARK = "Made by gputrace's benchmark, which drops it."


def postgresql_conf(spans: int, threads: int) -> list[str]:
    """For a server that does nothing else."""
    # The table takes 115 bytes a span, and all that is derived from it nearly as much again.
    return [
        f"shared_buffers = {256 + spans * 240 // 2**20}MB",
        f"max_connections = {threads + 50}",
        f"max_worker_processes = {2 * threads + 8}",
        f"max_parallel_workers = {2 * threads}",
        "max_wal_size = 8GB",
        "autovacuum = off",
        "bgwriter_lru_maxpages = 0",
    ]


class Server:
    def __init__(self, threads: int, timeout: int) -> None:
        self.threads = threads
        # The leader reads too, so it counts as one of the threads.
        self.workers = threads - 1
        self.timeout = timeout

    def create_database(self) -> None:
        """Keeps one that an earlier run left."""
        with Connection() as connection:
            marks = connection.run(
                f"SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = '{DATABASE}'").rows
            if not marks:
                connection.run(f"CREATE DATABASE {DATABASE} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
                connection.run(f"COMMENT ON DATABASE {DATABASE} IS {literal(MARK)}")
            elif marks != [(MARK,)]:
                raise QueryError(f'the server has a database "{DATABASE}" that the benchmark did not make')

    def drop_database(self) -> None:
        with Connection() as connection:
            connection.run(f"DROP DATABASE {DATABASE} WITH (FORCE)")

    def connect(self, executor: str = "cpu") -> Connection:
        connection = Connection(f"dbname={DATABASE}")
        connection.run(f"""
            SET client_min_messages = warning; SET work_mem = '64MB'; SET statement_timeout = '{self.timeout}s';
            SET max_parallel_workers_per_gather = {self.workers};
            SET gputrace.executor = {executor}; SET gputrace.cpu_threads = {self.threads};
            SET gputrace.enable_reuse = off""")
        return connection

    def await_recovery(self) -> None:
        """A crash may have restarted the server."""
        for _ in range(60):
            try:
                return Connection().close()
            except QueryError:
                time.sleep(0.5)

    def run_in_parallel(self, statements: Iterable[str]) -> None:
        """Starts them in order, on a connection for each thread."""
        waiting = list(statements)[::-1]
        lock = Lock()

        def work() -> None:
            with self.connect() as connection:
                connection.run("SET max_parallel_workers_per_gather = 0; SET jit = off")
                while True:
                    with lock:
                        if not waiting:
                            return
                        statement = waiting.pop()
                    connection.run(statement)

        with ThreadPoolExecutor(self.threads) as pool:
            try:
                for worker in [pool.submit(work) for _ in range(self.threads)]:
                    worker.result()
            finally:
                with lock:
                    waiting.clear()
