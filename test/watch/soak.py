"""Spans flow from OTLP to alerts, while the receiver, the watcher and PostgreSQL are killed at random. It prints TAP.

At the end, each acknowledged span must be in the table and in the store once, and a webhook that fails now and then
must have heard each finding open and resolve. The server and all its clients are this program's own children.
"""

import argparse
import json
import os
import queue
import random
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

OPERATIONS = 8
TICK_SECONDS = 0.1
SENDERS = 4
PATIENCE_SECONDS = 180

SETUP = """
SELECT gputrace_create_store('traces', 'spans', every => '2 seconds', delay => '1 second', schedule => 'none');
SELECT gputrace_create_report('r', 'traces', window_length => '2 seconds', delay => '2 seconds',
                              baseline_length => '20 seconds', schedule => 'none')"""

# What one snapshot sees in the table or in the store, but not as often in both.
DIFFERENCE = """
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM (
    SELECT FROM (SELECT span_id, 1 FROM spans UNION ALL SELECT span_id, -1 FROM gputrace_spans('traces')) s (id, n)
    GROUP BY id HAVING sum(n) <> 0) d"""


def sql(statements):
    """The rows, or None if the statements failed."""
    done = subprocess.run(["psql", "-XAtq", "-v", "ON_ERROR_STOP=1"], input=statements, capture_output=True, text=True)
    return done.stdout.splitlines() if done.returncode == 0 else None


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


def in_background(function):
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    return thread


class Service:
    """A program that is started again whenever it ends, as systemd would have it."""

    def __init__(self, name, command, signals):
        self.name, self.command, self.signals = name, command, signals
        self.process = None
        self.port = None  # if it says where it listens
        self.is_wanted = True
        self.was_forced = False
        self.endings = Counter()
        self.keeper = in_background(self.keep)

    def keep(self):
        with open(f"{self.name}.log", "a") as log:
            while self.is_wanted:
                with subprocess.Popen(self.command, stdout=subprocess.PIPE, stderr=log, text=True) as self.process:
                    for line in self.process.stdout:
                        if found := re.match(r"Listening for OTLP/HTTP on .*:(\d+)$", line):
                            self.port = int(found[1])
                self.port = None
                self.endings[self.process.returncode] += 1
                time.sleep(0.3)

    def kill(self, number):
        """Returns whether it was running."""
        is_running = self.process is not None and self.process.poll() is None
        if is_running:
            self.port = None
            self.process.send_signal(number)
        return is_running

    def stop(self):
        self.is_wanted = False
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.keeper.is_alive():
            self.was_forced = time.monotonic() > deadline
            self.kill(signal.SIGKILL if self.was_forced else signal.SIGINT)
            self.keeper.join(5)


class Traffic:
    """Makes batches by the clock, and sends each until it is acknowledged, as an SDK with no limits would."""

    def __init__(self, receiver, dice):
        self.receiver, self.dice = receiver, dice
        self.batches = queue.Queue()
        self.span_count = 0
        self.acknowledged = []
        self.repeats = 0
        self.refusals = []
        self.has_faults = self.is_wanted = True
        self.maker = in_background(self.make)
        for _ in range(SENDERS):
            in_background(self.send)

    def span(self, name, start, ms, parent=None):
        self.span_count += 1
        return {"traceId": parent["traceId"] if parent else f"{self.span_count:032x}", "spanId": f"{self.span_count:016x}",
                "parentSpanId": parent["spanId"] if parent else "", "name": name,
                "startTimeUnixNano": str(int(start * 1e9)), "endTimeUnixNano": str(int(start * 1e9 + ms * 1e6))}

    def trace(self, name, start, ms):
        root = self.span(f"GET /{name}", start, ms + 1)
        return [root, self.span(f"SELECT {name}", start, ms, root)]

    def make(self):
        began = time.time()
        while self.is_wanted:
            now, spans = time.time(), []
            for i in range(OPERATIONS):
                # After a healthy start, each operation is slow for 6 seconds in 24, and they take turns.
                is_slow = self.has_faults and now - began > 8 and (now - began + 3 * i) % 24 < 6
                for _ in range(3):
                    spans += self.trace("abcdefgh"[i], now, self.dice.uniform(9, 11) * (5 if is_slow else 1))
            spans += self.trace("late", now - self.dice.uniform(0, 60), 10)
            self.batches.put(spans)
            time.sleep(TICK_SECONDS)

    def post(self, body):
        """The status and the answer, or None if there was none."""
        if (port := self.receiver.port) is None:
            return None
        connection = HTTPConnection("127.0.0.1", port, timeout=30)
        try:
            connection.request("POST", "/v1/traces", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, HTTPException):
            return None
        finally:
            connection.close()

    def send(self):
        resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
        while spans := self.batches.get():
            body = json.dumps({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}).encode()
            # Some acknowledgements are lost on the way, too.
            while (answer := self.post(body)) is None or answer[0] in (429, 502, 503, 504) or self.dice.random() < 0.05:
                self.repeats += 1
                time.sleep(0.1)
            if answer[0] == 200 and b"rejectedSpans" not in answer[1]:
                self.acknowledged += [span["spanId"] for span in spans]
            else:
                self.refusals.append(answer)
            self.batches.task_done()

    def finish(self):
        self.is_wanted = False
        self.maker.join()
        return wait_for(lambda: self.batches.unfinished_tasks == 0)


class Webhook(ThreadingHTTPServer):
    def __init__(self, dice):
        heard = self.heard = defaultdict(dict)  # for each finding, the status of each message that was taken

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                length = int(self.headers["Content-Length"])
                body = self.rfile.read(length)
                luck = dice.random()
                if len(body) < length or luck < 0.05:
                    return
                time.sleep(luck / 5)  # so that kills meet requests in flight
                if luck > 0.1 and (message := json.loads(body))["kind"] == "regression":
                    heard[str(message["finding_id"])][message["id"]] = message["status"]
                self.send_response(200 if luck > 0.1 else 503)
                self.end_headers()

            def log_message(self, *arguments):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        in_background(self.serve_forever)

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, address)

    def story(self):
        return {finding: list(messages.values()) for finding, messages in list(self.heard.items())}


class Soak:
    def __init__(self, options):
        self.options = options
        self.dice = random.Random(options.seed)
        self.services = []
        self.checks = []

    def check(self, passed, name):
        self.checks.append(bool(passed))
        print(f"{'ok' if passed else 'not ok'} {len(self.checks)} - {name}", flush=True)

    def start(self, name, command, *signals):
        self.services.append(Service(name, command, signals))
        return self.services[-1]

    def begin(self):
        kill, term = signal.SIGKILL, signal.SIGTERM
        self.start("postgres", ["postgres", "-D", self.options.data, "-k", os.getcwd(), "-c", "listen_addresses=",
                                "-c", "fsync=off", "-c", "gputrace.executor=cpu"], kill, signal.SIGQUIT, signal.SIGINT)
        assert wait_for(lambda: sql("SELECT") is not None) and sql("CREATE EXTENSION gputrace") is not None
        receiver = self.start("receiver", "gputrace receive --http 127.0.0.1:0 --grpc off".split(), kill, kill, term)
        assert wait_for(lambda: receiver.port) and sql(SETUP) is not None
        self.webhook = Webhook(self.dice)
        self.start("watcher", ["gputrace", "watch", "--interval", "1", "--webhook", f"http://127.0.0.1:{self.webhook.server_port}"],
                   kill, kill, term)
        self.traffic = Traffic(receiver, self.dice)

    def kill_at_random(self):
        kills, differences, victims = Counter(), [], []
        end = time.monotonic() + self.options.seconds
        while time.monotonic() < end:
            time.sleep(self.dice.uniform(0, 2 * self.options.pause))
            differences += sql(DIFFERENCE) or []
            time.sleep(self.dice.uniform(0, 0.2))
            victims = victims or self.dice.sample(self.services, len(self.services))
            victim = victims.pop()
            kills[victim.name] += victim.kill(self.dice.choice(victim.signals))
        self.check(all(kills[service.name] for service in self.services), f"each was killed: {dict(kills)}")
        self.check(set(differences) == {"0"}, f"the store and the table agreed at each of {len(differences)} looks")

    def check_findings(self):
        self.traffic.has_faults = False
        assert wait_for(lambda: sql("SELECT") is not None)
        # Windows that are still to be run may open findings too.
        is_over = f"""SELECT (SELECT max(window_start) FROM gputrace_report_runs) > to_timestamp({time.time()})
                      AND NOT EXISTS (SELECT FROM gputrace_report_findings WHERE state <> 'resolved')"""
        self.check(wait_for(lambda: sql(is_over) == ["t"]), "every finding resolved once the faults were over")
        owed = {finding: ["firing", "resolved"] for finding in sql("SELECT id FROM gputrace_report_findings")}
        self.check(owed and wait_for(lambda: self.webhook.story() == owed),
                   f"the webhook heard each of {len(owed)} findings open and then resolve, and of no other")
        if self.webhook.story() != owed:
            print(f"# it heard {self.webhook.story()}")

    def check_spans(self):
        traffic = self.traffic
        self.check(traffic.finish() and len(traffic.acknowledged) == traffic.span_count,
                   f"all {traffic.span_count} spans were acknowledged, after {traffic.repeats} more tries {traffic.refusals[:1] or ''}")
        for name, source in ("table", "spans"), ("store", "gputrace_spans('traces')"):
            self.check(Counter(sql(f"SELECT span_id FROM {source}")) == Counter(traffic.acknowledged), f"the {name} has each once")
        packed = f"SELECT packed_spans = {traffic.span_count} FROM gputrace_stores"
        self.check(wait_for(lambda: sql(packed) == ["t"]) and sql(DIFFERENCE) == ["0"], "the watcher packed each once")

    def check_endings(self):
        for service in self.services:
            crashes = [code for code in service.endings if code < 0 and -code not in (*service.signals, signal.SIGINT)]
            self.check(not crashes, f"the {service.name} never crashed by itself: {dict(service.endings)}")
            self.check(not service.was_forced, f"the {service.name} stopped when asked")
        self.check("terminated by signal" not in Path("postgres.log").read_text(), "nor did a backend")

    def run(self):
        try:
            self.begin()
            self.kill_at_random()
            self.check_findings()
            self.check_spans()
        finally:
            for service in reversed(self.services):
                service.stop()
        self.check_endings()
        print(f"1..{len(self.checks)}")
        return all(self.checks)


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak --live", description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="how long the kills go on (default: 600)")
    parser.add_argument("--pause", type=float, default=1.5, help="the mean seconds between two kills (default: 1.5)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--data", required=True, help=argparse.SUPPRESS)  # a new cluster, from scripts/soak
    parser.add_argument("--live", "--installed", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    print(f"# seed {options.seed}", flush=True)

    for name in [name for name in os.environ if re.search(r"^GPUTRACE_\w+_(URL|TOKEN)$|_proxy$", name, re.I)]:
        del os.environ[name]
    os.environ.update(PGHOST=os.getcwd(), PGPORT="5432", PGUSER="postgres", PGDATABASE="postgres")
    # A background job starts with SIGINT ignored. The services would inherit that, but they do not inherit a handler.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    sys.exit(0 if Soak(options).run() else 1)


main()
