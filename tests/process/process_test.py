#!/usr/bin/env python3
"""What only a real process shows: signals, exit statuses, and the machine's own clocks."""

import calendar
import glob
import os
import signal
import sys
import tempfile
import time
import unittest
from pathlib import Path

from processes import lines_of, running

PROBE, GLOBAL_APP = sys.argv.pop(1), sys.argv.pop(1)


class Stopping(unittest.TestCase):
    def test_a_signal_drains_accepted_work_and_what_that_submits(self):
        for number in (signal.SIGTERM, signal.SIGINT):
            with running(PROBE) as probe:
                probe.until("ready")
                probe.process.send_signal(number)
                self.assertEqual(probe.finish(), 0)
                self.assertEqual(probe.lines, ["ready", "destroyed after 200 calls"])

    def test_returning_from_main_drains(self):
        self.assertEqual(lines_of(PROBE, "return"), ["destroyed after 200 calls"])

    def test_a_global_app_drains_its_coroutines(self):
        self.assertEqual(lines_of(GLOBAL_APP), ["drained"])

    def test_a_signal_reaches_a_start_hook(self):
        with running(PROBE, "hesitant") as probe:
            probe.until("opening")
            probe.process.terminate()
            self.assertEqual(probe.finish(), 0)
        self.assertEqual(probe.lines, ["opening", "closed"])

    def test_an_overrun_names_the_work_flushes_and_fails_without_destroying(self):
        with running(PROBE, "overrun") as probe:
            probe.until("ready")
            probe.process.terminate()
            self.assertEqual(probe.finish(), 1)
        self.assertEqual(sum("Backlog::count did not run" in line for line in probe.lines), 11)
        self.assertTrue(probe.lines[-3].endswith("(and 89 such lines left out before)"))
        self.assertEqual(probe.lines[-2:], [
            "mainspring: error: the stop's deadline of 100ms has passed; still running: Backlog::hang",
            "written, but not flushed"])

    def test_a_failed_start_is_an_error_and_a_status(self):
        with running(PROBE, "broken") as probe:
            self.assertEqual(probe.finish(), 1)
        self.assertEqual(probe.lines, ["mainspring: error: the start: no database"])


class Forking(unittest.TestCase):
    def test_a_child_is_refused_the_app_and_can_exit(self):
        self.assertEqual(lines_of(PROBE, "fork"), ["child: status 4, signal 0"])

    def test_an_app_that_has_had_no_work_goes_on_in_the_child(self):
        self.assertEqual(lines_of(PROBE, "daemon"), ["child: status 7, signal 0"])

    def test_a_pool_that_starts_its_threads_in_the_child_drains_there(self):
        self.assertEqual(lines_of(PROBE, "daemon pool"), ["child: status 7, signal 0"])

    def test_a_signal_to_a_child_ends_it_and_leaves_the_parent(self):
        with running(PROBE, "signal child") as probe:
            probe.until("still running")
        self.assertEqual(probe.lines[0], f"child: status -1, signal {int(signal.SIGTERM)}")


class Clocks(unittest.TestCase):
    def test_a_frozen_process_catches_up_with_one_run(self):
        with running(PROBE, "watch", env=os.environ | {"RATE": "100ms"}) as probe:
            probe.until("beat number")
            probe.process.send_signal(signal.SIGSTOP)
            os.waitpid(probe.process.pid, os.WUNTRACED)
            time.sleep(1.5)
            probe.process.send_signal(signal.SIGCONT)
            # Lines from before the freeze may come first, and a busy machine can miss more slots.
            beats = [probe.until("beat number")]
            while int(beats[-1].split()[-1]) < 13:
                self.assertLess(len(beats), 100, "no run stood for the slots that were missed")
                beats.append(probe.until("beat number"))
            beats += [probe.until("beat number") for _ in range(3)]
        slots = [int(beat.split()[2].rstrip(",")) for beat in beats]
        missed = [int(beat.split()[-1]) for beat in beats]
        # Each slot is run or counted as missed, and none is both.
        self.assertEqual([after - before for before, after in zip(slots, slots[1:])], [count + 1 for count in missed[1:]])

    def test_steps_of_the_wall_clock(self):
        library = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
        self.assertTrue(library, "libfaketime is not installed")
        with tempfile.TemporaryDirectory() as folder:
            def step_to(instant):
                offset = calendar.timegm(time.strptime(instant, "%Y-%m-%d %H:%M")) - time.time()
                Path(folder, "next").write_text(f"{offset:+.0f}\n")
                Path(folder, "next").replace(Path(folder, "offset"))

            step_to("2031-05-10 00:10")
            faked = {"LD_PRELOAD": library[0], "FAKETIME_TIMESTAMP_FILE": f"{folder}/offset",
                     "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                     "CRON": "0 0 1 * * ?"}
            with running(PROBE, "watch", env=os.environ | faked) as probe:
                probe.until("beat number")
                for instant, sign in (("2031-05-10 01:05", "slot 2"),
                                      ("2031-05-10 00:55", "stepped back"),
                                      ("2031-05-10 01:10", "stepped forward"),
                                      ("2031-04-10 00:30", "start over"),
                                      ("2031-04-10 01:05", "slot 2")):
                    step_to(instant)
                    probe.until(sign)
        self.assertEqual([line for line in probe.lines if not line.startswith("mainspring:")],
                         ["beat number 0, missed 0", "slot 2031-05-10T01:00:00Z", "slot 2031-04-10T01:00:00Z"])


unittest.main()
