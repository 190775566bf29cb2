#!/usr/bin/env python3
"""A PostgreSQL server of its own, on loopback, that is deleted afterwards.

    throwaway_postgres.py COMMAND...    runs COMMAND with MAINSPRING_POSTGRES_URL set
"""

import glob
import os
import pwd
import random
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def server_programs():
    found = glob.glob("/usr/lib/postgresql/*/bin/initdb")
    found.sort(key=lambda path: float(Path(path).parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    if not initdb:
        sys.exit("PostgreSQL's server is not installed: apt-get install postgresql")
    return Path(initdb).parent


def free_port():
    # Below the range of outgoing connections, so that none takes it during a restart.
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
                return port
            except OSError:
                continue


class Postgres:
    def __init__(self, fsync=False):
        self.programs = server_programs()
        self.fsync = fsync
        self.password = secrets.token_hex(12)
        self.port = free_port()
        self.process = None

    def __enter__(self):
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        self.folder = Path(tempfile.mkdtemp(prefix="mainspring-postgres-"))
        (self.folder / "password").write_text(self.password)
        self.launch = {"cwd": self.folder}
        if os.geteuid() == 0:  # The server refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.launch.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
            for path in self.folder, self.folder / "password":
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        try:
            subprocess.run(
                [self.programs / "initdb", "-D", "data", "-U", "mainspring", "--pwfile=password",
                 "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"],
                check=True, stdout=subprocess.DEVNULL, **self.launch)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def start(self):
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port),
                 "-k", "", "-c", f"fsync={self.fsync}"], stdout=log, stderr=log, **self.launch)
        ready = [self.programs / "pg_isready", "-q", "-d", self.url()]
        while subprocess.run(ready, check=False).returncode != 0:
            if self.process.poll() is not None:
                sys.exit("PostgreSQL did not start:\n" + (self.folder / "log").read_text())
            time.sleep(0.05)

    def stop(self, crash=False):
        if self.process:
            self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self.process.wait()
            self.process = None

    def url(self, database="postgres", port=None):
        return (f"postgresql://mainspring:{self.password}@127.0.0.1:{port or self.port}/{database}"
                "?sslmode=disable&gssencmode=disable")

    def query(self, statement, database="postgres"):
        command = [self.programs / "psql", "-XqAt", "-d", self.url(database), "-c", statement]
        return subprocess.check_output(command, text=True).strip()

    def create(self, database):
        self.query(f'CREATE DATABASE "{database}"')
        return database


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with Postgres() as server:
        status = subprocess.call(sys.argv[1:],
                                 env={**os.environ, "MAINSPRING_POSTGRES_URL": server.url()})
    sys.exit(status)
