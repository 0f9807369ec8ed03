"""What the clients of PostgreSQL and DuckDB have in common."""

from typing import NamedTuple, Optional

Row = tuple[Optional[str], ...]


class Reply(NamedTuple):
    """A query's rows, and the time from sending it to having them all, before Python decodes any."""

    ms: float
    rows: list[Row]


class QueryError(Exception):
    def __init__(self, message: str, sqlstate: str = "") -> None:
        super().__init__(message.strip())
        self.sqlstate = sqlstate


class Skip(Exception):
    """Something cannot be measured here, for the reason given."""


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
