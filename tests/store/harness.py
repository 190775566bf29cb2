"""Real nodes, the wires between them and their database, and the journal that their jobs write."""

import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import namedtuple
from contextlib import ExitStack, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "samples" / "cluster"))
from throwaway_postgres import Postgres  # noqa: E402, F401

PATIENCE = 60
Run = namedtuple("Run", "node kind job slot attempt token missed")


def wait_for(condition, what):
    """The first true value of condition(). The limit only ends a failing test."""
    give_up = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > give_up:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.03)
    return value


class Wire:
    """Carries one node's connections to the server, and fails as networks do."""

    def __init__(self, server_port):
        self.server_port = server_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.sockets, self.silent = set(), set()
        self.is_down = False
        self.trap = None
        threading.Thread(target=self._accept, daemon=True).start()

    def drop(self):
        for end in list(self.sockets):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def silence(self):
        """The open connections carry nothing ever again, and neither end is told."""
        self.silent |= self.sockets

    def on_answer(self, text, action):
        """Calls action() when the server next sends text, which passes only if that returns true."""
        self.trap = (text, action)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.drop()
        for end in list(self.sockets):
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=self.listener.accept()[:1],
                                 daemon=True).start()

    def _carry(self, client):
        server = socket.socket()
        other = {client: server, server: client}
        self.sockets |= other.keys()
        with suppress(OSError, ValueError):
            if not self.is_down:
                server.connect(("127.0.0.1", self.server_port))
                for end in other:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._relay(other, server)
        if client not in self.silent:
            self.sockets -= other.keys()
            client.close()
            server.close()

    def _relay(self, other, server):
        while True:
            source = select.select(list(other), [], [])[0][0]
            data = source.recv(1 << 16)
            if not data or source in self.silent:
                return
            if source is server and (trap := self.trap) and trap[0] in data:
                self.trap = None
                if not trap[1]():
                    return
            other[source].sendall(data)


class Node:
    def __init__(self, command, wire):
        self.wire = wire
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, bufsize=1)

    def tell(self, command):
        """Does not wait for the answer."""
        self.process.stdin.write(command + "\n")

    def answer(self):
        return self.process.stdout.readline().strip()

    def ask(self, command):
        self.tell(command)
        return self.answer()

    def do(self, *commands):
        for command in commands:
            answer = self.ask(command)
            assert answer == "ok", f"{command}: {answer}"
        return self

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0, f"a node ended with {self.process.returncode}"

    def kill(self):
        status = self.process.poll()
        self.process.kill()
        self.process.wait()
        for pipe in self.process.stdin, self.process.stdout:
            with suppress(OSError):
                pipe.close()
        return status


class Cluster(ExitStack):
    """Nodes on an empty database of the server, or on a SQLite file if there is no server."""

    def __init__(self, program, server=None, lease=2):
        super().__init__()
        self.program, self.server, self.lease = program, server, lease
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="mainspring-")))
        self.journal = self.folder / "journal"
        self.journal.touch()
        self.database = server and server.create(self.folder.name)

    def spawn(self, name, clock_skew=0, wire=None):
        if self.server and not wire:
            wire = Wire(self.server.port)
            self.callback(wire.close)
        store = self.server.url(self.database, wire.port) if wire else self.folder / "jobs.db"
        node = Node([self.program, store, self.journal, name, f"{self.lease}s", str(clock_skew)],
                    wire)
        self.callback(node.kill)
        return node

    def start(self, name, *jobs, **options):
        """A job is "NAME PERIOD LENGTH", with "node" after it for that scope."""
        return self.spawn(name, **options).do(*(f"schedule {job}" for job in jobs), "start")

    def lines(self, *kinds):
        whole = self.journal.read_text(errors="replace").split("\n")[:-1]
        return [words for line in whole if (words := line.split(" ", 2))[1] in kinds]

    def runs(self, *kinds, **wanted):
        found = []
        for node, kind, text in self.lines(*kinds or ["start"]):
            job, *numbers = text.split()
            run = Run(node, kind, job, *map(int, numbers))
            if all(getattr(run, key) == value for key, value in wanted.items()):
                found.append(run)
        return found

    def wait_for_runs(self, count, *kinds, **wanted):
        """Waits until there are count of them, and returns the last."""
        return wait_for(lambda: self.runs(*kinds, **wanted)[count - 1:],
                        f"{count} runs {kinds} with {wanted}")[0]

    def wait_for_more(self, count, **wanted):
        return self.wait_for_runs(len(self.runs(**wanted)) + count, **wanted)

    def parcels(self, kind):
        return [text for _, _, text in self.lines(kind)]

    def logged(self, node, text):
        return any(who == node and text in line for who, _, line in self.lines("log"))

    def audit(self, job, period_ms):
        """Checks the promises against what the job wrote. Returns how many runs were re-attempts."""
        events = self.runs("start", "end", "stopped", job=job)
        starts = sorted((run for run in events if run.kind == "start"), key=lambda run: run.token)
        assert starts, f"{job} never ran"
        for earlier, later in zip(starts, starts[1:]):
            assert later.token > earlier.token, f"one token twice: {earlier}, {later}"
            if later.slot == earlier.slot:
                assert later.attempt > earlier.attempt, f"started twice: {earlier}, {later}"
            else:
                gap = (later.missed + 1) * period_ms * 1_000_000
                assert later.slot - earlier.slot == gap, f"lost in silence: {earlier}, {later}"
        latest, ended = None, set()
        for run in events:
            if run.kind != "start":
                ended.add(run.slot)
            elif latest is None or run.slot > latest:
                assert latest is None or latest in ended, f"the slot before {run} never ended"
                latest = run.slot
        return sum(run.attempt > 1 for run in starts)
