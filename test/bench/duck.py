"""DuckDB, as one long-lived process of its command line with a database in memory."""

import csv
import io
import os
import subprocess
import tempfile
import time

from client import QueryError, Reply, Row

END = b"--end--\n"


class DuckDB:
    def __init__(self, program: str, threads: int) -> None:
        self.errors = tempfile.TemporaryFile("a+b")
        self.process = subprocess.Popen(
            [program, "-batch", "-csv", "-noheader", "-init", os.devnull],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors)
        self.tables: set[str] = set()
        self.run(f".bail off\nSET threads = {threads}; SET temp_directory = ''")
        self.version = self.run("SELECT version()").rows[0][0]

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def run(self, sql: str, keep_rows: bool = True) -> Reply:
        assert self.process.stdin and self.process.stdout
        self.errors.truncate(0)
        output = bytearray()
        start = time.perf_counter()
        self.process.stdin.write(sql.encode() + b";\n.print " + END)
        self.process.stdin.flush()
        while not output.endswith(END) and (part := os.read(self.process.stdout.fileno(), 1 << 20)):
            output += part
        ms = (time.perf_counter() - start) * 1000

        self.errors.seek(0)
        complaint = self.errors.read().decode(errors="replace")
        if "Error" in complaint or not output.endswith(END):
            raise QueryError(f"DuckDB: {complaint or 'it exited'}")
        text = output[: -len(END)].decode() if keep_rows else ""
        rows: list[Row] = [tuple(row) for row in csv.reader(io.StringIO(text))]
        return Reply(ms, rows)
