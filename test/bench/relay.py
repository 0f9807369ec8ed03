"""Counts the bytes that pass between a server and its clients."""

import socket
import threading
from contextlib import suppress
from pathlib import Path

SERVER_PORT = 5432
RELAY_PORT = 5433


class Relay:
    """Listens beside a server's socket, in the same private directory, as RELAY_PORT."""

    def __init__(self, directory: str) -> None:
        self.server = f"{directory}/.s.PGSQL.{SERVER_PORT}"
        self.passed = 0
        self.lock = threading.Lock()
        path = Path(f"{directory}/.s.PGSQL.{RELAY_PORT}")
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        # The servers' owner need not be this user.
        path.chmod(0o666)
        self.listener.listen()
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.socket(socket.AF_UNIX)
                server.connect(self.server)
                for ends in (client, server), (server, client):
                    threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                with self.lock:
                    self.passed += len(data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
