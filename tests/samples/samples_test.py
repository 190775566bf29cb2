#!/usr/bin/env python3
"""Runs each sample. Takes the folders of their programs and of their sources."""

import http.client
import re
import sys
import unittest
from pathlib import Path

from processes import lines_of, running

BUILT, SOURCES = sys.argv.pop(1), sys.argv.pop(1)


class Samples(unittest.TestCase):
    def test_hello(self):
        with running("stdbuf", "-oL", f"{BUILT}/hello") as hello:
            hello.until("Hello, world!")
            hello.process.terminate()
            self.assertEqual(hello.finish(), 0)

    def test_interceptors(self):
        lines = [line.split(" took ")[0] for line in lines_of(f"{BUILT}/interceptors")]
        self.assertEqual(lines, ["committed", "Till::sell", "rolled back", "Till::sell", "too many",
                                 "takings 600, look-ups 1"])
        self.assertLess(sum(len(path.read_text().splitlines()) for path in Path(SOURCES, "interceptors").iterdir()), 100)

    def test_fan_out(self):
        self.assertEqual(lines_of(f"{BUILT}/fan_out"), [
            "mainspring: error: Prices::look_up: the line is busy",
            "a call of Prices::look_up was cancelled at its deadline",
            "19 offers; the best is 501"])

    def test_orders(self):
        text = "\n".join(lines_of(f"{BUILT}/orders"))
        self.assertRegex(text, r"async-\d+ +mailed table 1 a receipt for 8\.50")
        self.assertRegex(text, r"(?s)cancelled unpaid order 2.*order 2 has lapsed")
        self.assertRegex(text, r"(?s)slow report begins.* orders .*slow report (ends|gives up)")
        self.assertRegex(text, r"closed [1-9] deliveries")

    def test_xml_task(self):
        with running("stdbuf", "-oL", f"{BUILT}/xml_task", f"{SOURCES}/xml_task/tasks.xml") as service:
            service.until("summary 1")
            service.process.terminate()
            self.assertEqual(service.finish(), 0)

    def test_changing_cron(self):
        text = "\n".join(lines_of(f"{BUILT}/changing_cron"))
        self.assertEqual(re.findall(r"(\d\d)Z pushed", text), ["02", "04", "10", "20", "30"])
        self.assertEqual(re.findall(r"(\d\d)Z pulled", text), ["02", "04", "06", "10", "20", "30"])

    def test_tenants(self):
        lines = lines_of(f"{BUILT}/tenants")
        self.assertEqual([re.sub(r",.*,", ",", line) for line in lines], [
            "acme: connected", "globex: connected",
            "  acme/Sync::pull: scheduled, 61 runs", "  globex/Sync::pull: scheduled, 7 runs",
            "  acme/Sync::pull: paused, 61 runs", "  globex/Sync::pull: scheduled, 9 runs",
            "globex: disconnected after 9 pages",
            "  acme/Sync::pull: scheduled, 67 runs",
            "acme has 67 pages", "acme: disconnected after 67 pages"])

    def test_overload(self):
        self.assertEqual(lines_of(f"{BUILT}/overload"), [
            "wait: pool pool pool pool pool",
            "abort: pool pool pool threw threw",
            "caller_runs: pool pool pool caller caller",
            "discard: pool pool pool rejected rejected",
            "discard_oldest: pool evicted evicted pool pool"])

    def test_beast_service(self):
        with running(f"{BUILT}/beast_service") as service:
            connection = http.client.HTTPConnection(service.until("http://").split("/")[2])
            service.until("0 requests so far")
            connection.request("GET", "/")
            self.assertEqual(connection.getresponse().read(), b"78498 primes below a million\n")
            connection.close()
            service.process.terminate()
            self.assertEqual(service.finish(), 0)
            self.assertEqual(service.lines[-1], "stopped")

    def test_event_bus(self):
        self.assertEqual(lines_of(f"{BUILT}/event_bus"), 
                         ["noted order 1", "packing order 1, parcel 1", "noted order 2", "noted order 3"])


unittest.main()
