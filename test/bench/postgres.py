"""A PostgreSQL client on libpq. It connects as the PG* variables say."""

import ctypes
import functools
import select
import sys
import time
from ctypes import c_char_p, c_int, c_void_p
from typing import Any, Optional

from client import QueryError, Reply, Row

CONNECTION_OK = 0
GOOD_RESULTS = (1, 2)  # PGRES_COMMAND_OK and PGRES_TUPLES_OK
DIAG_SQLSTATE = ord("C")
QUERY_CANCELED = "57014"

# Each function's result, then its arguments.
SIGNATURES: dict[str, list[Any]] = {
    "PQconnectdb": [c_void_p, c_char_p],
    "PQstatus": [c_int, c_void_p],
    "PQerrorMessage": [c_char_p, c_void_p],
    "PQbackendPID": [c_int, c_void_p],
    "PQfinish": [None, c_void_p],
    "PQsendQuery": [c_int, c_void_p, c_char_p],
    "PQsocket": [c_int, c_void_p],
    "PQconsumeInput": [c_int, c_void_p],
    "PQisBusy": [c_int, c_void_p],
    "PQgetResult": [c_void_p, c_void_p],
    "PQgetCancel": [c_void_p, c_void_p],
    "PQcancel": [c_int, c_void_p, c_char_p, c_int],
    "PQfreeCancel": [None, c_void_p],
    "PQresultStatus": [c_int, c_void_p],
    "PQresultErrorMessage": [c_char_p, c_void_p],
    "PQresultErrorField": [c_char_p, c_void_p, c_int],
    "PQntuples": [c_int, c_void_p],
    "PQnfields": [c_int, c_void_p],
    "PQgetisnull": [c_int, c_void_p, c_int, c_int],
    "PQgetvalue": [c_char_p, c_void_p, c_int, c_int],
    "PQclear": [None, c_void_p],
}


@functools.cache
def libpq() -> ctypes.CDLL:
    library = ctypes.CDLL("libpq.so.5")
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def decode(result: int) -> list[Row]:
    pq = libpq()

    def cell(row: int, column: int) -> Optional[str]:
        value: bytes = pq.PQgetvalue(result, row, column)
        return None if not value and pq.PQgetisnull(result, row, column) else value.decode()

    columns = range(pq.PQnfields(result))
    return [tuple(cell(row, column) for column in columns) for row in range(pq.PQntuples(result))]


class Connection:
    """One thread at a time may use it."""

    def __init__(self, conninfo: str = "") -> None:
        self.pq = libpq()
        self.handle = self.pq.PQconnectdb(f"client_encoding=UTF8 {conninfo}".encode())
        if self.pq.PQstatus(self.handle) != CONNECTION_OK:
            error = self.last_error()
            self.close()
            raise error
        self.pid: int = self.pq.PQbackendPID(self.handle)
        self.sent_at = 0.0

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.pq.PQfinish(self.handle)
        self.handle = None

    def last_error(self) -> QueryError:
        return QueryError(self.pq.PQerrorMessage(self.handle).decode(errors="replace"))

    def send(self, sql: str) -> None:
        self.sent_at = time.perf_counter()
        if not self.pq.PQsendQuery(self.handle, sql.encode()):
            raise self.last_error()

    def wait(self, seconds: Optional[float] = None) -> bool:
        """Whether a result has come, after waiting for it. Waiting here and not in libpq lets Ctrl-C act."""
        while self.pq.PQisBusy(self.handle):
            if not select.select([self.pq.PQsocket(self.handle)], [], [], seconds)[0]:
                return False
            if not self.pq.PQconsumeInput(self.handle):
                raise self.last_error()
        return True

    def cancel(self) -> None:
        request = self.pq.PQgetCancel(self.handle)
        message = ctypes.create_string_buffer(256)
        if not self.pq.PQcancel(request, message, len(message)):
            print(message.value.decode(errors="replace"), file=sys.stderr)
        self.pq.PQfreeCancel(request)

    def receive(self, keep_rows: bool = True) -> Reply:
        """The reply to the last statement that was sent."""
        last = 0
        try:
            while self.wait() and (result := self.pq.PQgetResult(self.handle)):
                self.pq.PQclear(last)
                last = result
            ms = (time.perf_counter() - self.sent_at) * 1000
            if self.pq.PQresultStatus(last) not in GOOD_RESULTS:
                sqlstate = self.pq.PQresultErrorField(last, DIAG_SQLSTATE) or b""
                raise QueryError(self.pq.PQresultErrorMessage(last).decode(errors="replace"), sqlstate.decode())
            return Reply(ms, decode(last) if keep_rows else [])
        except KeyboardInterrupt:
            self.cancel()
            raise
        finally:
            self.pq.PQclear(last)

    def run(self, sql: str, keep_rows: bool = True) -> Reply:
        self.send(sql)
        return self.receive(keep_rows)

    def row(self, sql: str) -> list[str]:
        """The query's one row, with "" for NULL."""
        (row,) = self.run(sql).rows
        return [cell or "" for cell in row]

    def value(self, sql: str) -> str:
        (cell,) = self.row(sql)
        return cell
