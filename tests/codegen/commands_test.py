"""`mainspring cron`, `mainspring list` and the command line itself."""

import json
import unittest

from tool import ToolTest

AFTER = ("--after", "2027-03-13T00:00:00Z")

SHOP = """namespace shop { struct Orders {
  [[scheduled(cron = "0 0 1 * * ?", zone = "Asia/Shanghai", end_at = "2027-03-15T00:00:00Z")]]
  [[scheduled(fixedRate = 5s)]] void close();
  [[scheduled(cron = "${when}", name = "a \\"b\\"")]] void configured();
  [[scheduled(fixed_delay = "${pause:2s}")]] void defaulted();
  [[async(executor = "mail", durable = true)]] virtual void send(int);
}; }"""


class Cron(ToolTest):
    def next(self, *arguments):
        return json.loads(self.succeeds("cron", "--json", *AFTER, *arguments))["next"]

    def test_runs_are_listed_in_utc(self):
        self.assertEqual(
            self.next("--zone", "America/New_York", "--count", "3", "0 30 2 * * ?"),
            ["2027-03-13T07:30:00Z", "2027-03-14T07:00:00Z", "2027-03-15T06:30:00Z"],
        )
        self.assertEqual(self.next("--zone=UTC", "--count=1", "--", "@monthly"), ["2027-04-01T00:00:00Z"])
        self.assertEqual(
            self.next("--zone=UTC", "--dialect=quartz", "--count=1", "0 0 9 ? * 2"), ["2027-03-15T09:00:00Z"]
        )

    def test_a_schedule_that_runs_out(self):
        self.assertEqual(self.next("--zone=UTC", "0 0 0 1 1 ? 2028"), ["2028-01-01T00:00:00Z"])
        self.assertIn("that date does not exist", self.succeeds("cron", "0 0 0 30 2 ?"))

    def test_words(self):
        self.assertEqual(
            self.succeeds("cron", *AFTER, "--zone", "Asia/Shanghai", "--count", "1", "0 0 1 * * ?"),
            "at 01:00 every day (Asia/Shanghai)\n  2027-03-14T01:00:00+08:00\n",
        )

    def test_bad_input(self):
        self.assertTrue(self.fails("cron", "0 0 25 * * ?").endswith("\n  0 0 25 * * ?\n      ^~\n"))
        self.assertIn("Asia/Shanghai", self.fails("cron", "--zone", "Asia/Shangai", "@daily"))
        self.assertIn("in quotes", self.fails("cron", "0", "0", "1", "1", "1"))
        self.assertIn("--count", self.fails("cron", "--count", "-1", "@daily"))


class List(ToolTest):
    def test_json(self):
        self.write("shop.hpp", SHOP)
        listing = json.loads(self.succeeds("list", "shop.hpp", "--json", *AFTER))
        jobs = listing["jobs"]
        self.assertEqual(
            [job["name"] for job in jobs],
            ["shop::Orders::close", "shop::Orders::close#2", 'a "b"', "shop::Orders::defaulted"],
        )
        self.assertEqual(jobs[0]["next"], ["2027-03-13T17:00:00Z", "2027-03-14T17:00:00Z"])
        self.assertEqual((jobs[1]["arguments"], jobs[1]["location"]), ("fixed_rate = 5s", "shop.hpp:3:5"))
        self.assertEqual(jobs[2]["description"], "as the configuration says")
        self.assertRegex(jobs[3]["description"], "2 seconds.*unless the configuration says otherwise")
        self.assertEqual(
            listing["async"],
            [{"name": "shop::Orders::send", "location": "shop.hpp:6:61", "executor": "mail", "durable": True}],
        )

    def test_words(self):
        self.write("shop.hpp", SHOP)
        self.write("empty.hpp", "")
        text = self.succeeds("list", "empty.hpp", "shop.hpp", *AFTER)
        self.assertIn("job shop::Orders::close (shop.hpp:2:5)\n  at 01:00 every day (Asia/Shanghai)\n", text)
        self.assertIn("  next 2027-03-14T01:00:00+08:00\n", text)
        self.assertIn("is stored, and runs on the executor 'mail'", text)
        self.assertEqual(self.succeeds("list", "empty.hpp"), "No jobs and no async methods.\n")


class CommandLine(ToolTest):
    def test_help_and_version(self):
        self.assertRegex(self.succeeds("--help"), "(?s)generate.*list.*cron")
        self.assertIn("@FILE", self.succeeds("generate", "--help"))
        self.assertRegex(self.succeeds("--version"), r"^mainspring \d+\.\d+\.\d+ \(.*clang")

    def test_mistakes(self):
        self.assertIn("--help", self.fails())
        self.assertIn("--output is required", self.fails("generate", "in.hpp"))
        self.assertIn("cannot read 'in.hpp'", self.fails("generate", "in.hpp", "-o", "out.hpp"))
        self.assertIn("one name of your own", self.fails("list", "--namespace", "a,b", "in.hpp"))

    def test_a_source_file_must_include_its_header(self):
        for name in ("a.cpp", "a.cc", "a.cxx", "a.c++", "a.C"):
            self.write(name, "struct A { [[scheduled(fixed_rate = 1s)]] void f(); };")
            self.assertIn("is a source file", self.fails("generate", name, "-o", "a.mainspring.hpp"))


if __name__ == "__main__":
    unittest.main()
