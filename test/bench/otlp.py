"""Batches of spans in OTLP's protobuf, and clients that send them over HTTP."""

import asyncio
import gzip
import random
import resource
import struct
import time
from collections.abc import Iterator
from typing import Optional
from urllib.parse import urlsplit

from client import QueryError

BATCH_SPANS = 512  # as the SDKs send them
TRACE_SPANS = 8
BURST = 16  # batches for each turn of the event loop, which costs more than sending one


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, content: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(content)) + content


def attributes(number: int, pairs: dict[str, object]) -> bytes:
    def value(of: object) -> bytes:
        return b"\x18" + varint(of) if isinstance(of, int) else field(1, str(of).encode())

    return b"".join(field(number, field(1, key.encode()) + field(2, value(of))) for key, of in pairs.items())


def request(service: int, spans: list[bytes]) -> bytes:
    origin = attributes(1, {"service.name": f"svc-{service}", "service.version": "1.4.2",
                            "deployment.environment": "production", "k8s.pod.name": f"svc-{service}-7d9f8b6c5d-x2k4q"})
    return field(1, field(1, origin) + field(2, b"".join(field(2, span) for span in spans)))


def batches(count: int) -> Iterator[bytes]:
    """Each span has six attributes, and four of its resource. They start in order, from now on."""
    chance = random.Random(1)
    kinds = [field(5, f"GET /items/{n % 50}".encode()) + b"\x30\x02" + attributes(9, {
        "http.request.method": "GET", "http.route": f"/items/{n % 50}", "http.response.status_code": 200,
        "url.path": f"/items/{n % 50}/{n}", "client.address": f"10.0.{n % 7}.{n % 251}", "tenant": f"tenant-{n % 97}",
    }) for n in range(5000)]
    start = time.time_ns()
    for batch in range(count):
        spans = []
        for _ in range(BATCH_SPANS // TRACE_SPANS):
            trace, parent = field(1, chance.randbytes(16)), b""
            for _ in range(TRACE_SPANS):
                own, start = chance.randbytes(8), start + 10_000
                times = struct.pack("<BQBQ", 7 << 3 | 1, start, 8 << 3 | 1, start + int(chance.lognormvariate(15, 1)))
                spans.append(trace + field(2, own) + parent + chance.choice(kinds) + times)
                parent = field(4, own)
        yield request(batch % 40, spans)


class Sender:
    """It opens as many connections as there are requests under way."""

    def __init__(self, url: str) -> None:
        self.address = urlsplit(url)
        self.idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    async def post(self, body: bytes, encoding: str = "identity") -> Optional[int]:
        """The status, or None if the receiver closed the connection."""
        reader, writer = self.idle.pop() if self.idle else await asyncio.open_connection(
            self.address.hostname, self.address.port)
        writer.write(f"POST /v1/traces HTTP/1.1\r\nHost: bench\r\nContent-Type: application/x-protobuf\r\n"
                     f"Content-Encoding: {encoding}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        try:
            head = (await reader.readuntil(b"\r\n\r\n")).split()
            await reader.readexactly(int(head[head.index(b"content-length:") + 1]))
        except (ConnectionError, asyncio.IncompleteReadError):
            writer.close()
            return None
        self.idle.append((reader, writer))
        return int(head[1])

    def hang_up(self) -> None:
        while self.idle:
            self.idle.pop()[1].close()

    async def deliver(self, bodies: list[bytes], clients: int) -> None:
        """Each client sends its next batch once the last is acknowledged."""
        waiting = iter(bodies)

        async def client() -> None:
            for body in waiting:
                if (status := await self.post(body)) != 200:
                    raise QueryError(f"the receiver answered {status}")

        await asyncio.gather(*(client() for _ in range(clients)))
        self.hang_up()

    async def flood(self, bodies: list[bytes], per_second: float, seconds: float) -> tuple[list[Optional[int]], float]:
        """Sends in gzip, on time whatever the answers. Returns those, and the seconds that sending took."""
        packed = [gzip.compress(body, 1) for body in bodies[:256]]
        # One more span, in a gzip member of its own, makes each batch a new one.
        marks = [gzip.compress(request(0, [field(1, b"\1" * 16) + field(2, struct.pack(">Q", number + 1))]), 1)
                 for number in range(int(per_second * seconds))]
        posts = []
        start = time.monotonic()
        for number, mark in enumerate(marks):
            posts.append(asyncio.create_task(self.post(packed[number % len(packed)] + mark, "gzip")))
            if number % BURST == 0:
                await asyncio.sleep(start + number / per_second - time.monotonic())
        taken = time.monotonic() - start
        statuses = await asyncio.gather(*posts)
        self.hang_up()
        return statuses, taken
