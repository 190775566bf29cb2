#!/usr/bin/env python3
"""Stored firings a second, beside clustered Quartz on the same PostgreSQL server with fsync on."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(HERE.parents[1] / "samples" / "cluster"))
from throwaway_postgres import Postgres  # noqa: E402

THREADS, BUSY_JOBS, PERIOD_MS, IDLE_JOBS = 20, 5000, 10, 100_000
JARS = "quartz2", "postgresql", "HikariCP", "slf4j-api", "slf4j-simple"


class Bench:
    def __init__(self, server, arguments):
        self.server, self.arguments = server, arguments
        self.databases = 0

    def database(self):
        self.databases += 1
        return self.server.create(f"bench{self.databases}")

    def commits(self):
        """Of transactions that have written."""
        return int(self.server.query("SELECT pg_snapshot_xmax(pg_current_snapshot())"))

    def measure(self, name, command, database=None):
        with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True, bufsize=1) as process:
            def sample():
                commits = self.commits()
                process.stdin.write("\n")
                return int(process.stdout.readline()), commits, time.monotonic()

            if process.stdout.readline() != "ready\n":
                sys.exit(f"{name} did not start")
            time.sleep(self.arguments.warm_up / 2)
            if database:  # As autovacuum would in time, so that no plan is made for empty tables.
                self.server.query("ANALYZE", database)
            self.server.query("CHECKPOINT")
            time.sleep(self.arguments.warm_up / 2)
            before = sample()
            time.sleep(self.arguments.seconds)
            firings, commits, seconds = (new - old for new, old in zip(sample(), before))
        share = f"{commits / firings:.4f}" if database else ""
        print(f"{name:<52}{firings / seconds:>10,.0f}{share:>18}", flush=True)
        return firings / seconds

    def quartz(self, nodes):
        database = self.database()
        url = (f"jdbc:postgresql://127.0.0.1:{self.server.port}/{database}"
               f"?user=mainspring&password={self.server.password}&sslmode=disable")
        jars = ":".join(f"/usr/share/java/{jar}.jar" for jar in JARS)
        command = ["java", "-cp", jars, "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                   HERE / "QuartzCluster.java", url, nodes, THREADS, BUSY_JOBS, PERIOD_MS]
        return self.measure(f"Quartz, PostgreSQL, nodes: {nodes}", command, database)

    def mainspring(self, nodes, idle=0, on_sqlite=False):
        database = None if on_sqlite else self.database()
        store = self.server.url(database) if database else self.server.folder / f"jobs{idle}.db"
        name = f"Mainspring, {'SQLite' if on_sqlite else f'PostgreSQL, nodes: {nodes}'}"
        program = self.arguments.build / "tests/bench/cluster"
        command = [program, store, nodes, THREADS, BUSY_JOBS, PERIOD_MS, idle]
        return self.measure(name + (f", {idle:,} more jobs" if idle else ""), command, database)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--seconds", type=float, default=10, help="measured, for each row")
    parser.add_argument("--warm-up", type=float, default=10, help="seconds, for each row")
    with Postgres(fsync=True) as server:
        bench = Bench(server, parser.parse_args())
        print(f"{BUSY_JOBS:,} jobs that are always due; {THREADS} threads a node")
        print(f"{'':<52}{'firings/s':>10}{'commits a firing':>18}")
        quartz = {nodes: bench.quartz(nodes) for nodes in (1, 3)}
        ours = {nodes: bench.mainspring(nodes) for nodes in (1, 3)}
        crowded = bench.mainspring(1, IDLE_JOBS)
        alone, sqlite_crowded = (bench.mainspring(1, idle, True) for idle in (0, IDLE_JOBS))
    for nodes, rate in ours.items():
        print(f"nodes: {nodes}: {rate / max(quartz.values()):.0f} times Quartz's best (target: 50)")
    print(f"with {IDLE_JOBS:,} more jobs: {crowded / ours[1]:.2f} of the rate on PostgreSQL, "
          f"{sqlite_crowded / alone:.2f} on SQLite")


if __name__ == "__main__":
    main()
