"""Starts the test service, and talks to it on loopback."""

import http.client
import json
import os
import socket
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path
from urllib.parse import quote

from processes import PATIENCE

TOKEN = "from-code"


def eventually(look, what="the expected state"):
    """The first result of `look` that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (result := look()):
        assert time.monotonic() < deadline, f"never saw {what}"
        time.sleep(0.03)
    return result


def job_path(name, action=""):
    return f"/api/jobs/{quote(name, safe='', errors='surrogateescape')}/{action}".rstrip("/")


class Client:
    def __init__(self, port, token):
        self.port, self.token = port, token
        self.url = f"http://127.0.0.1:{port}"

    def request(self, method, path, body=None, **headers):
        """The response, with its `text`, and its `json` if it is that. A header of None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body,
                               {name: value for name, value in headers.items() if value is not None})
            response = connection.getresponse()
            response.text = response.read().decode()
        finally:
            connection.close()
        if response.text and response.getheader("Content-Type") == "application/json":
            response.json = json.loads(response.text)
        return response

    def expect(self, status, method, path, body=None, **headers):
        response = self.request(method, path, body, **headers)
        assert response.status == status, f"{method} {path}: {response.status} {response.text}"
        return response.json

    def get(self, path):
        return self.expect(200, "GET", path)

    def post(self, path, body=None):
        return self.expect(200, "POST", path, body)

    def job(self, name):
        return self.get(job_path(name))


class Service(Client):
    """A running tests/admin/service.cpp."""

    def __init__(self, process):
        self.process = process
        self.log = []
        _, url, port, token = self.until("listening ").split(" ")
        super().__init__(int(port), token)
        self.url = url

    def until(self, text):
        for line in self.process.stdout:
            self.log.append(line.rstrip("\n"))
            if line.startswith(text):
                return self.log[-1]
        raise AssertionError(f"the service ended without {text!r}:\n" + "\n".join(self.log))

    def do(self, *commands):
        for command in commands:
            print(command, file=self.process.stdin, flush=True)
            self.until("done")


class Case(unittest.TestCase):
    maxDiff = None

    def folder(self):
        return Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))

    def config_file(self, text):
        path = self.folder() / "service.toml"
        path.write_bytes(text.encode())
        return path

    def launch(self, *command):
        process = self.enterContext(subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8",
            errors="surrogateescape"))
        watchdog = threading.Timer(2 * PATIENCE, process.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        self.addCleanup(process.kill)
        return process

    def service(self, *commands, admin="", clock=()):
        """A service that has obeyed `commands`. It must end cleanly with the test."""
        process = self.launch(os.environ["SERVICE"], self.config_file(f"[admin]\n{admin}"), *clock)
        service = Service(process)

        def end():
            process.communicate()
            self.assertEqual(process.returncode, 0)

        self.addCleanup(end)
        service.do(*commands)
        return service

    def connect(self, service, sent=b""):
        connection = self.enterContext(socket.create_connection(("127.0.0.1", service.port), PATIENCE))
        connection.sendall(sent)
        return connection


def rest_of(connection):
    """All that arrives until the server closes the connection."""
    received = b""
    try:
        while chunk := connection.recv(65536):
            received += chunk
    except ConnectionResetError:
        pass
    return received
