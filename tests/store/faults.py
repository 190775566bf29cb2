#!/usr/bin/env python3
"""Runs three nodes through random faults, and audits the journal that their jobs write."""

import argparse
import random
import shutil
import time
from collections import Counter

from harness import Cluster, Postgres, wait_for

LEASE = 2
# Each job's period and length in milliseconds. One outlasts the lease.
JOBS = {"short": (100, 0), "steady": (250, 20), "busy": (200, 180), "long": (1000, 2500)}


class Storm:
    def __init__(self, cluster, seed):
        self.cluster = cluster
        self.random = random.Random(seed)
        self.nodes = {}
        self.parcels = 0
        for name in "abc":
            self.start(name)

    def start(self, name):
        jobs = (f"{job} {period}ms {length}ms" for job, (period, length) in JOBS.items())
        wire = self.nodes[name].wire if name in self.nodes else None
        self.nodes[name] = self.cluster.start(name, *jobs, wire=wire)

    def call(self):
        for node in self.nodes.values():
            for length in 0, self.random.randrange(500):
                self.parcels += 1
                node.tell(f"call {self.parcels}/{length}ms")

    def linger(self):
        """Sometimes for less than a lease, and sometimes for more."""
        time.sleep(self.random.uniform(0, 1.6 * LEASE))

    def kill(self, name):
        status = self.nodes[name].kill()
        assert status is None, f"node {name} had ended by itself, with {status}"
        self.start(name)

    def freeze(self, name):
        self.nodes[name].freeze()
        self.linger()
        self.nodes[name].thaw()

    def drop_connections(self, name):
        self.nodes[name].wire.drop()

    def lose_a_commits_answer(self, name):
        self.nodes[name].wire.on_answer(b"COMMIT\0", lambda: False)

    def cut_off(self, name):
        wire = self.nodes[name].wire
        wire.is_down = True
        wire.silence()
        self.linger()
        wire.is_down = False

    def restart_database(self, _):
        self.cluster.server.stop(crash=self.random.random() < 0.5)
        self.linger()
        self.cluster.server.start()

    def blow(self, count):
        kinds = [self.kill, self.freeze, self.drop_connections, self.lose_a_commits_answer,
                 self.cut_off, self.restart_database]
        deck, dealt = [], Counter()
        for _ in range(count):
            deck = deck or self.random.sample(kinds, len(kinds))
            fault = deck.pop()
            self.call()
            time.sleep(self.random.expovariate(1 / 0.02))  # Often while the calls are on their way.
            fault(self.random.choice("abc"))
            dealt[fault.__name__] += 1
            time.sleep(self.random.uniform(0, 1))
        return dealt


def audit(cluster, nodes):
    for job in JOBS:  # None is stuck.
        cluster.wait_for_more(2, job=job)
    for node in nodes:
        node.tell("state short")  # Its answer follows those of the calls.
        while (answer := node.answer()) not in ("running", "scheduled"):
            assert answer, "a node has ended by itself"
    accepted = set(cluster.parcels("accepted"))
    assert accepted, "no call was accepted"
    wait_for(lambda: accepted <= set(cluster.parcels("delivered")), "every accepted call")
    wait_for(lambda: not cluster.server.query("SELECT id FROM mainspring_calls", cluster.database),
             "the last stored call")
    for node in nodes:
        node.stop()
    again = sum(cluster.audit(job, period) for job, (period, _) in JOBS.items())
    repeated = len(cluster.parcels("deliver")) - len(set(cluster.parcels("deliver")))
    print(f"{len(cluster.runs())} runs, {again} of them marked re-attempts; none started twice, "
          "lost or stuck")
    print(f"{len(accepted)} accepted calls, all run; {repeated} repeats")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store_node")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with Postgres() as server, Cluster(arguments.store_node, server, LEASE) as cluster:
        try:
            storm = Storm(cluster, arguments.seed)
            print(f"seed {arguments.seed}: {dict(storm.blow(arguments.faults))}")
            audit(cluster, storm.nodes.values())
        except AssertionError:
            print("the journal is in", shutil.copy(cluster.journal, "faults.journal"))
            raise


if __name__ == "__main__":
    main()
