"""The metrics and the example alert rules, as Prometheus's promtool sees them."""

import re
import subprocess
import unittest
from pathlib import Path

from harness import Case

HERE = Path(__file__).resolve().parent
RULES = HERE / "../../runtime/admin/alerts.yml"


def samples_in(text):
    lines = [line.removeprefix("mainspring_").rsplit(" ", 1) for line in text.splitlines() if line[0] != "#"]
    samples = {series: float(value) for series, value in lines}
    assert len(samples) == len(lines), "a series is there twice"
    return samples


class Metrics(Case):
    def promtool(self, *arguments, text=""):
        result = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_the_figures_are_right_and_promtool_accepts_them(self):
        service = self.service("add slow slow", "add stuck hog", "add starved starved",
                               'add failing "a"\\b \udcff', r'add quick "a"\b \xFF',
                               "start", "advance 25s")
        text = service.request("GET", "/metrics").text
        self.promtool("check", "metrics", text=text)
        samples = samples_in(text)
        midnight = 1893456000
        expected = {
            'health{level="degraded"}': 1, 'health{level="up"}': 0, 'jobs{condition="failing"}': 1,
            "runs_total": 6, "failures_total": 2, "timeouts_total": 1,
            'run_duration_seconds_bucket{le="1"}': 4, 'run_duration_seconds_bucket{le="5"}': 6,
            "run_duration_seconds_sum": 4, "run_lateness_seconds_count": 7,
            'executor_queued_tasks{executor="single"}': 1,
            'job_runs_total{job_name="slow"}': 2, 'job_run_seconds_total{job_name="slow"}': 4,
            'job_last_success_timestamp_seconds{job_name="slow"}': midnight + 24,
            'job_next_run_timestamp_seconds{job_name="slow"}': midnight + 34,
            'job_stuck{job_name="hog"}': 1, 'job_overdue{job_name="starved"}': 1,
            r'job_failures_total{job_name="\"a\"\\b \\xFF"}': 2,
        }
        self.assertEqual({series: samples.get(series) for series in expected}, expected)
        for name in re.findall(r"mainspring_\w+", RULES.read_text()):
            self.assertRegex(text, rf"(?m)^{name}[ {{]")

    def test_jobs_that_come_and_go_cannot_flood_the_labels(self):
        service = self.service("add quick a", "add quick b", "add quick c", "start", "advance 10s",
                               admin="max_job_metrics = 2")

        def scrape():
            text = service.request("GET", "/metrics").text
            return set(re.findall('job_name="(.*?)"', text)), samples_in(text)["jobs_without_metrics"]

        self.assertEqual(scrape(), ({"a", "b"}, 1))
        service.do("cancel a", "advance 59min")
        self.assertEqual(scrape(), ({"b"}, 1))
        service.do("advance 2min")
        self.assertEqual(scrape(), ({"b", "c"}, 0))

    def test_the_alert_rules_are_valid_and_fire_when_they_should(self):
        self.promtool("check", "rules", RULES)
        self.promtool("test", "rules", HERE / "alerts_test.yml")


if __name__ == "__main__":
    unittest.main()
