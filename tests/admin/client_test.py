"""`mainspring jobs`, against the test service."""

import json
import os
import socket
import subprocess
import unittest

from harness import PATIENCE, Case


class Jobs(Case):
    def jobs(self, service, *arguments, status=0):
        environment = {**os.environ, "MAINSPRING_URL": service.url, "MAINSPRING_TOKEN": service.token}
        result = subprocess.run([os.environ["TOOL"], "jobs", *arguments], env=environment,
                                capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status else result.stdout

    def test_list_prints_a_table_that_cannot_steer_the_terminal(self):
        service = self.service("add daily Orders::close", "add failing \x1b[2J\x9b", "start", "advance 10s")
        self.assertEqual(self.jobs(service, "list").splitlines(), [
            "JOB            CONDITION  NEXT RUN              LAST RUN                     SCHEDULE",
            r"\x1B[2J\x9B    failing    2030-01-01T00:00:20Z  2030-01-01T00:00:10Z failed  "
            "every 10 seconds, starting after 10 seconds",
            r"    \x1B[2J\x9B",
            "Orders::close  scheduled  2030-01-01T01:00:00Z  -                            "
            "at 09:00 every day (Asia/Shanghai)"])
        self.assertNotIn("Orders", self.jobs(service, "list", "--condition", "failing"))

    def test_list_reads_every_page(self):
        service = self.service("add_many 1200 a & b ", "add quick other")
        listed = json.loads(self.jobs(service, "list", "--json", "--search", "A & B"))
        self.assertEqual([job["name"] for job in listed["jobs"]], sorted(f"a & b {i}" for i in range(1200)))

    def test_a_job_is_paused_run_resumed_and_rescheduled(self):
        name = "acme/Sync::pull#2 100%"
        service = self.service(f"add quick {name}", "start")
        self.assertEqual(self.jobs(service, "pause", name), f"{name}: paused\n")
        self.jobs(service, "run", name, "--url", f"{service.url}/#token=x")
        service.do("advance 35s")
        self.assertEqual((service.job(name)["state"], service.job(name)["counts"]["runs"]), ("paused", 1))
        self.assertEqual(self.jobs(service, "resume", name),
                         f"{name}: resumed; next slot at 2030-01-01T00:00:40Z\n")

        nightly = ["reschedule", name, "--cron", "30 2 * * *", "--zone", "UTC"]
        self.assertIn("  2030-01-05T02:30:00Z\n", self.jobs(service, *nightly, "--dry-run"))
        self.assertEqual(service.job(name)["next_run"], "2030-01-01T00:00:40Z")
        self.jobs(service, *nightly)
        self.assertEqual(service.job(name)["next_run"], "2030-01-01T02:30:00Z")
        changed = json.loads(self.jobs(service, "reschedule", name, "--fixed-delay", "5min", "--json"))
        self.assertEqual(changed["schedule"]["text"], "fixed_delay = 5min")

    def test_a_failure_says_why(self):
        service = self.service("add quick poll", "start")
        deaf = self.enterContext(socket.socket())
        deaf.bind(("127.0.0.1", 0))
        for arguments, message in [
            (["pasue", "poll"], "did you mean 'pause'?"),
            (["pause"], "name the job to pause"),
            (["pause", "poll", "--dry-run"], "--dry-run does not apply to 'jobs pause'"),
            (["run", "poll", "--fixed-rate", "5s"], "--fixed-rate does not apply"),
            (["pause", "pol"], "did you mean 'poll'?"),
            (["list", "--token", "wrong"], "the token is wrong"),
            (["list", "--token", " "], "MAINSPRING_TOKEN"),
            (["reschedule", "poll"], "needs one of cron"),
            (["reschedule", "poll", "--cron", "0 0 25 * * *"], "  0 0 25 * * *\n      ^~"),
            (["list", "--url", service.url.replace("http", "https")], "must start with http://"),
            (["list", "--url", service.url + "x"], "--url must be like"),
            (["list", "--url", f"127.0.0.1:{deaf.getsockname()[1]}"], "Connection refused"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, self.jobs(service, *arguments, status=1))


if __name__ == "__main__":
    unittest.main()
