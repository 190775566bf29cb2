#!/usr/bin/env python3
"""Stores with real processes: cluster_test.py STORE_NODE [TEST...]"""

import sys
import threading
import time
import unittest

from harness import Cluster, Postgres, wait_for

TICK = "tick 50ms 0ms"
ENDLESS = "endless 1h 1h"


class Case(unittest.TestCase):
    program = server = None

    def cluster(self, **options):
        cluster = Cluster(self.program, **{"server": self.server, **options})
        self.addCleanup(cluster.close)
        return cluster


class OneMachine(Case):
    def test_everything_survives_a_kill(self):
        cluster = self.cluster(server=None)
        jobs = ENDLESS, "paused 1h 0ms", "moved 1h 0ms"
        node = cluster.start("a", *jobs).do("pause paused", "reschedule moved 2h", "call box/1h")
        first = cluster.wait_for_runs(1, job="endless")
        wait_for(lambda: cluster.parcels("deliver"), "the call")
        self.assertIn("is using it", cluster.spawn("intruder").answer())
        node.kill()

        node = cluster.start("b", *jobs)
        again = cluster.wait_for_runs(2, job="endless")
        self.assertEqual((again.slot, again.attempt), (first.slot, 2))
        self.assertEqual(node.ask("history endless"), "a:1:cut_short")
        self.assertEqual(node.ask("state paused"), "paused")
        self.assertEqual(node.ask("trigger moved"), "fixed_rate = 2h")
        wait_for(lambda: cluster.parcels("deliver") == ["box/1h"] * 2, "the call's second attempt")


class Slots(Case):
    def test_each_slot_runs_once_although_clocks_differ(self):
        cluster = self.cluster()
        began = time.time_ns()
        nodes = {name: cluster.start(name, TICK, clock_skew=skew)
                 for name, skew in {"fast": 300, "slow": -300, "right": 0}.items()}
        cluster.wait_for_more(20)
        nodes["right"].stop()
        nodes["slow"].stop()
        cluster.wait_for_more(3, node="fast")
        cluster.audit("tick", 50)
        self.assertTrue(all(began < run.slot < time.time_ns() for run in cluster.runs()))
        self.assertFalse(cluster.logged("fast", "min"), "a wrong clock is no lateness")

    def test_nodes_that_meet_an_empty_database_all_start(self):
        cluster = self.cluster(lease=10)
        nodes = [cluster.spawn(f"n{number}") for number in range(6)]
        for node in nodes:
            node.tell(f"schedule {TICK}\nstart")
        for node in nodes:
            self.assertEqual([node.answer(), node.answer()], ["ok", "ok"])
        self.assertEqual(nodes[0].ask("nodes"), "6")
        cluster.wait_for_runs(5)
        self.assertEqual(cluster.audit("tick", 50), 0)

    def test_a_new_node_disturbs_no_run_pause_or_reschedule(self):
        cluster = self.cluster(lease=10)
        jobs = ENDLESS, "paused 1h 0ms", "moved 1h 0ms"
        cluster.start("a", *jobs).do("pause paused", "reschedule moved 2h")
        cluster.wait_for_runs(1, job="endless")
        new = cluster.start("b", *jobs, TICK)
        cluster.wait_for_runs(5, job="tick")
        self.assertEqual(len(cluster.runs("start", "stopped", job="endless")), 1)
        self.assertEqual(new.ask("state endless"), "running")
        self.assertEqual(new.ask("state paused"), "paused")
        self.assertEqual(new.ask("trigger moved"), "fixed_rate = 2h")

    def test_a_rolling_deploy_and_its_rollback(self):
        cluster = self.cluster(lease=10)
        old_jobs, new_jobs = ("moved 1h 0ms", "removed 50ms 0ms"), ("moved 2h 0ms", "added 50ms 0ms")
        old = cluster.start("old", *old_jobs)
        new = cluster.start("new", *new_jobs)
        wait_for(lambda: old.ask("trigger moved") == "fixed_rate = 2h", "the new schedule")
        old.stop()
        old = cluster.start("old", *old_jobs)
        cluster.wait_for_more(3, job="removed")
        cluster.wait_for_more(3, job="added")
        self.assertEqual([node.ask("trigger moved") for node in (old, new)], ["fixed_rate = 2h"] * 2)
        self.assertFalse(cluster.runs(job="added", node="old"))
        self.assertFalse(cluster.runs(job="removed", node="new"))
        new.stop()
        wait_for(lambda: old.ask("trigger moved") == "fixed_rate = 1h", "the rollback")


class Failures(Case):
    def take_over(self, cluster, fault):
        """Has a run on node a when the fault comes, and checks that b starts it again."""
        a = cluster.start("a", ENDLESS)
        first = cluster.wait_for_runs(1, job="endless")
        b = cluster.start("b", ENDLESS)
        fault(a)
        again = cluster.wait_for_runs(1, job="endless", node="b")
        self.assertEqual(again.slot, first.slot)
        self.assertGreater(again.attempt, first.attempt)
        self.assertGreater(again.token, first.token)
        return a, b

    def test_a_job_that_outlasts_its_lease_keeps_it(self):
        cluster = self.cluster(lease=3)
        a = cluster.start("a", "long 1h 5s")
        cluster.wait_for_runs(1)
        cluster.start("b", "long 1h 5s")
        wait_for(lambda: a.ask("history long"), "the end")
        self.assertEqual(a.ask("history long"), "a:1:succeeded")

    def test_a_killed_nodes_runs_and_calls_start_again(self):
        cluster = self.cluster()
        a = cluster.start("a", ENDLESS).do("call box/1h")
        wait_for(lambda: cluster.parcels("deliver") and cluster.runs(), "the call and the run")
        cluster.start("b", ENDLESS)
        a.kill()
        self.assertGreater(cluster.wait_for_runs(1, node="b").attempt, 1)
        wait_for(lambda: ["b", "deliver", "box/1h"] in cluster.lines("deliver"), "the call on b")

    def test_a_frozen_node_is_stopped_and_its_completion_refused(self):
        cluster = self.cluster()
        a, b = self.take_over(cluster, lambda node: node.freeze())
        a.thaw()
        cluster.wait_for_runs(1, "stopped", node="a")
        wait_for(lambda: cluster.logged("a", "is refused"), "the refusal")
        self.assertNotIn("succeeded", b.ask("history endless"))
        wait_for(lambda: b.ask("nodes") == "2", "the node to join again")

    def test_a_node_that_is_cut_off_stops_its_run_by_itself(self):
        def cut_off(node):
            node.wire.is_down = True
            node.wire.silence()

        cluster = self.cluster()
        a, _ = self.take_over(cluster, cut_off)
        cluster.wait_for_runs(1, "stopped", node="a")
        self.assertEqual(a.ask("health"), "down")
        a.wire.is_down = False
        wait_for(lambda: a.ask("health") != "down", "the reconnection")

    def test_a_node_that_freezes_with_rows_locked_holds_nobody_up(self):
        cluster = self.cluster()
        a = cluster.start("a", TICK)
        frozen = threading.Event()
        a.wire.on_answer(b" 50000000 0 ", lambda: (a.freeze(), frozen.set()))  # The job's row.
        wait_for(frozen.is_set, "the lock")
        cluster.start("b", TICK)
        cluster.wait_for_runs(3, node="b")
        a.thaw()
        wait_for(lambda: a.ask("nodes") == "2", "a's return")
        cluster.audit("tick", 50)

    def test_half_open_connections_are_replaced(self):
        cluster = self.cluster()
        a = cluster.start("a", TICK).do("call before/0ms")
        a.wire.silence()
        a.do("call after/0ms")
        cluster.wait_for_more(3)
        wait_for(lambda: "after/0ms" in cluster.parcels("delivered"), "the call")
        cluster.audit("tick", 50)

    def test_commits_whose_answers_are_lost_neither_repeat_nor_strand_anything(self):
        cluster = self.cluster(lease=5)
        a = cluster.start("a", "tick 50ms 10ms")
        for skipped in 0, 1, 0, 1:  # Claims and completions take turns.
            def lose(left):
                if left:
                    a.wire.on_answer(b"COMMIT\0", lambda: lose(left - 1))
                return left

            cluster.wait_for_more(2)
            lose(skipped + 1)
            wait_for(lambda: not a.wire.trap, "the commit")
        cluster.wait_for_more(2)
        self.assertEqual(cluster.audit("tick", 50), 0)

    def test_a_call_whose_claim_goes_unanswered_still_runs_once(self):
        cluster = self.cluster(lease=5)
        a = cluster.spawn("a").do("call box/0ms")
        lost = threading.Event()
        a.wire.on_answer(b"box/0ms", lambda: not a.wire.on_answer(b"COMMIT\0", lost.set))
        a.do("start")
        wait_for(lambda: cluster.parcels("delivered"), "the call")
        a.stop()
        self.assertTrue(lost.is_set())
        self.assertEqual(cluster.parcels("deliver"), ["box/0ms"])

    def test_a_call_whose_commit_is_in_doubt_says_so(self):
        cluster = self.cluster()
        a = cluster.spawn("a").do("call first/0ms")
        a.wire.on_answer(b"COMMIT\0", lambda: False)
        self.assertRegex(a.ask("call second/0ms"), r"not known whether.*\[outcome unknown\]")
        a.do("start")
        wait_for(lambda: len(cluster.parcels("delivered")) == 2, "both calls")

    def test_jobs_wait_while_the_database_is_away(self):
        cluster = self.cluster()
        a = cluster.start("a", TICK, "local 50ms 0ms node")
        cluster.wait_for_runs(3, job="tick")
        self.server.stop(crash=True)
        try:
            wait_for(lambda: a.ask("health") == "down", "health to say so")
            cluster.wait_for_more(5, job="local")
            self.assertRegex(a.ask("call box/0ms"), r"cannot store a call.*\[store away\]")
            self.assertRegex(a.ask("pause tick"), r"error: PostgreSQL store.*\[store away\]")
            late = cluster.start("late", "new 50ms 0ms")
            self.assertEqual(late.ask("health"), "down")
        finally:
            self.server.start()
        cluster.wait_for_more(3, job="tick")
        cluster.wait_for_runs(1, job="new")
        wait_for(lambda: a.ask("health") == "up", "health to recover")
        cluster.audit("tick", 50)
        self.assertNotIn(self.server.password, cluster.journal.read_text())


if __name__ == "__main__":
    Case.program = sys.argv.pop(1)
    with Postgres() as Case.server:
        unittest.main(verbosity=2)
