"""The JSON API, against a service on a manual clock that starts on Tuesday 2030-01-01."""

import os
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import Case, eventually, job_path


def at(seconds):
    return f"2030-01-01T00:{seconds // 60:02}:{seconds % 60:02}Z"


def names(page):
    return [job["name"] for job in page["jobs"]]


class Listing(Case):
    def test_a_job_tells_its_schedule_and_last_run(self):
        service = self.service("add slow acme/Sync::pull#2", "start", "advance 15s")
        self.assertEqual(service.get("/api/jobs")["jobs"], [{
            "name": "acme/Sync::pull#2", "id": "acme%2FSync::pull%232",
            "state": "scheduled", "condition": "scheduled", "running": 0,
            "schedule": {"text": "fixed_delay = 10s, initial_delay = 10s",
                         "words": "10 seconds after each run ends, starting after 10 seconds",
                         "fields": {"fixed_delay": "10s", "initial_delay": "10s"}},
            "next_run": at(22), "last_success": at(12), "last_error": None, "total_run_time": 2,
            "last_run": {"scheduled": at(10), "started": at(10), "duration": 2, "result": "succeeded"},
            "counts": {"runs": 1, "failures": 0, "timeouts": 0, "skipped": 0, "late": 0}}])

    def test_troubled_jobs_come_first_and_can_be_chosen(self):
        service = self.service("add quick a", "add failing b", "add starved c", "add stuck d",
                               "add quick e", "start", "advance 30s")
        service.post(job_path("a", "pause"))
        self.assertEqual([(job["name"], job["condition"]) for job in service.get("/api/jobs")["jobs"]],
                         [("d", "stuck"), ("c", "overdue"), ("b", "failing"), ("a", "paused"),
                          ("e", "scheduled")])
        self.assertEqual(names(service.get("/api/jobs?condition=failing,paused")), ["b", "a"])
        self.assertEqual(service.get("/api/summary"), {
            "now": at(30), "jobs": 5, "has_store": False,
            "conditions": {"stuck": 1, "overdue": 1, "failing": 1, "running": 0, "scheduled": 1,
                           "paused": 1, "finished": 0}})
        self.assertEqual({problem["subject"] for problem in service.get("/api/health")["problems"]},
                         {"b", "c", "d"})
        single = next(e for e in service.get("/api/executors")["executors"] if e["name"] == "single")
        self.assertEqual((single["threads"], single["running"], single["queued"]), (1, 1, 1))

    def test_pages_cover_every_match_once_in_order(self):
        service = self.service("add_many 250 Tenant sync ", "add quick other")
        pages = [service.get(f"/api/jobs?search=NT+SYNC&limit=60&offset={n}") for n in range(0, 360, 60)]
        self.assertEqual({page["total"] for page in pages}, {250})
        self.assertEqual(sum(map(names, pages), []), sorted(f"Tenant sync {i}" for i in range(250)))
        self.assertEqual(len(service.get("/api/jobs")["jobs"]), 100)

    def test_being_watched_keeps_no_finished_job(self):
        service = self.service("add_one_shots 10500 job", "start", "advance 2s")
        eventually(lambda: service.get("/api/summary")["conditions"]["finished"] == 10000)
        service.do("add quick one more", "add_one_shots 500 later", "advance 2s")
        eventually(lambda: service.get("/api/summary")["conditions"]["scheduled"] == 1)
        self.assertEqual(service.get("/api/summary")["conditions"]["finished"], 10000)

    def test_any_name_can_be_reached_by_its_id(self):
        shown = {name: name for name in ["a/pause", "50% + 1?&", "<b>\"'\\", "..", "..!", "订单"]}
        shown["bad \udcff\udce8"] = r"bad \xFF\xE8"
        service = self.service(*(f"add failing {name}" for name in shown), "start", "advance 10s")
        jobs = service.get("/api/jobs")["jobs"]
        self.assertCountEqual([job["name"] for job in jobs], shown.values())
        for job in jobs:
            self.assertNotEqual(job["id"], "..")
            paused = service.post(f"/api/jobs/{job['id']}/pause")
            self.assertEqual((paused["name"], paused["last_error"], paused["state"]),
                             (job["name"], job["name"], "paused"))

    def test_a_bad_request_is_told_why(self):
        service = self.service("add quick Orders::poll")
        for status, method, path, message in [
            (404, "GET", "/api/jobs/Orders::pol", "did you mean 'Orders::poll'?"),
            (404, "POST", "/api/jobs/acme/Sync::pull/pause", "write '/' as %2F"),
            (404, "GET", "/api", "no such path"),
            (404, "GET", "/api/nodes", "no store"),
            (405, "GET", "/api/jobs/Orders::poll/pause", "use POST"),
            (400, "GET", "/api/jobs/100%", "write '%' as %25"),
            (400, "GET", "/api/jobs?limit=1001", "limit must be at most 1000"),
            (400, "GET", "/api/jobs?offset=-1", "offset must be 0 or more"),
            (400, "GET", "/api/jobs?serch=x", "did you mean 'search'?"),
            (400, "GET", "/api/jobs?condition=stuk", "did you mean 'stuck'?"),
        ]:
            with self.subTest(path):
                self.assertIn(message, service.expect(status, method, path)["error"])
        self.assertEqual(service.job("Orders::poll")["state"], "scheduled")


class Steering(Case):
    def test_pause_run_and_resume(self):
        service = self.service("add quick job", "start")
        self.assertEqual(service.post(job_path("job", "pause"))["state"], "paused")
        service.do("advance 25s")
        self.assertEqual(service.job("job")["counts"]["runs"], 0)
        service.post(job_path("job", "run"))
        service.do("advance 1s")
        self.assertEqual(service.job("job")["counts"]["runs"], 1)
        self.assertEqual(service.post(job_path("job", "resume"))["next_run"], at(30))
        self.assertIn("admin: 'job' was paused", service.log)

    def test_a_preview_follows_zone_and_calendar_and_comes_true(self):
        service = self.service("add daily job", "start")
        before = service.job("job")
        preview = service.post(job_path("job", "preview"), {"cron": " 0 30 18 * * * ", "zone": ""})
        self.assertEqual(preview["next"], [f"2030-01-0{day}T10:30:00Z" for day in (1, 2, 3, 4, 7)])
        self.assertEqual(service.job("job"), before)

        changed = service.post(job_path("job", "reschedule"), {"cron": "0 30 18 * * *"})
        self.assertEqual(changed["schedule"]["text"], 'cron = "0 30 18 * * *", zone = "Asia/Shanghai"')
        service.do("advance 7d")
        runs = service.get(job_path("job", "history"))["runs"]
        self.assertEqual([run["started"] for run in reversed(runs)], preview["next"])

    def test_every_kind_of_schedule_reads_back_as_it_was_set(self):
        service = self.service("add quick job", "start")
        for fields in [{"fixed_rate": "90s"}, {"fixed_delay": "5s", "initial_delay": "1h"},
                       {"initial_delay": "3s"}, {"cron": "-"},
                       {"cron": "0 0 9 ? * 2", "zone": "UTC", "dialect": "quartz"}]:
            with self.subTest(fields):
                changed = service.post(job_path("job", "reschedule"), fields)
                self.assertEqual(changed["schedule"]["fields"], fields)
        changed = service.post(job_path("job", "reschedule"), b'\xef\xbb\xbf{"fixedRate": "2s"}\r\n')
        self.assertEqual(changed["schedule"]["text"], "fixed_rate = 2s")

    def test_a_bad_schedule_names_its_field_and_changes_nothing(self):
        service = self.service("add quick job", "start")
        before = service.job("job")
        for body, field, message in [
            ({"cron": "0 0 25 * * *"}, "cron", "25"),
            ({"cron": "0 0 9 ? * 2"}, "cron", "dialect"),
            ({"cron": "0 0 0 30 2 ?"}, "cron", "never fires"),
            ({"cron": "0 0 0 1 1 ? 2020"}, "cron", "years have passed"),
            ({"cron": "${HOME}"}, "cron", "placeholders"),
            ({"cron": "@daily", "zone": "Mars/Olympus"}, "zone", "Mars/Olympus"),
            ({"cron": "@daily", "fixed_rate": "5s"}, "fixed_rate", "two triggers"),
            ({"fixed_rate": "30"}, "fixed_rate", "needs a unit"),
            ({"fixed_rate": 30}, "fixed_rate", "must be a string"),
            ({"fixed_rate": "0s"}, "fixed_rate", "fixed_rate"),
            ({"fixed_rat": "5s"}, "fixed_rat", "did you mean 'fixed_rate'?"),
            ({"fixed_rate": "5s", "retries": "3"}, "retries", "unknown key"),
            ({}, None, "needs one of cron"),
            ("cron=1", None, "JSON object"),
            ("[" * 5000, None, "JSON object"),
        ]:
            with self.subTest(body):
                answer = service.expect(400, "POST", job_path("job", "reschedule"), body)
                self.assertEqual(answer.get("field"), field)
                self.assertIn(message, answer["error"])
        answer = service.expect(400, "POST", job_path("job", "preview"), {"cron": "0 0 25 * * *"})
        self.assertEqual((answer["offset"], answer["length"]), (4, 2))
        self.assertEqual(service.job("job"), before)


class History(Case):
    def test_the_latest_runs_and_errors_are_kept(self):
        service = self.service("add failing job", "add stuck hog", "start", "advance 1500s")
        history = service.get(job_path("job", "history"))
        self.assertEqual([run["started"] for run in history["runs"]],
                         [at(seconds) for seconds in range(1500, 300, -10)])
        self.assertEqual(history["errors"], [{"message": "job", "latest": at(1500), "count": 150}])

        history = service.get(job_path("hog", "history"))
        self.assertEqual([(run["result"], run["duration"]) for run in history["runs"]], [("timed_out", None)])
        self.assertEqual(history["errors"][0]["message"], "timed out after 5s")
        service.do("advance 2111s")
        first = service.get(job_path("hog", "history"))["runs"][-1]
        self.assertEqual((first["result"], first["duration"]), ("timed_out", 3600))

    def test_the_timeline_has_past_present_and_coming_runs(self):
        service = self.service("add slow job", "add quick tick", "start", "advance 23s")
        job, tick = service.get("/api/timeline")["jobs"]
        self.assertEqual([(run["started"], run["result"]) for run in job["runs"]],
                         [(at(22), "running"), (at(10), "succeeded")])
        self.assertEqual(tick["coming"][:2], [at(30), at(40)])
        service.do("advance 2s")
        self.assertEqual(service.get("/api/timeline")["jobs"][0]["coming"][:2], [at(34), at(46)])

    def test_past_the_bound_a_job_gets_a_history_by_failing_or_being_looked_at(self):
        service = self.service("add_many 3000 job", "start", "advance 10s",
                               "add quick late", "add failing bad", "advance 20s")
        started = lambda name: [run["started"] for run in service.get(job_path(name, "history"))["runs"]]
        self.assertEqual(started("bad"), [at(30), at(20)])
        self.assertEqual(started("late"), [at(30)])
        service.do("advance 10s")
        self.assertEqual(started("late"), [at(40), at(30)])


class WithStore(Case):
    def test_nodes_history_and_failed_calls_come_from_the_store(self):
        service = self.service("store answers", "add quick shared", "add quick own", "start", "advance 10s")
        self.assertEqual([node["is_this_node"] for node in service.get("/api/nodes")["nodes"]], [True, False])
        history = service.get(job_path("shared", "history"))
        self.assertEqual([(run["node"], run["result"]) for run in history["runs"]],
                         [("a", "failed"), ("b", "interrupted")])
        self.assertEqual([error["message"] for error in history["errors"]], ["no oil"])
        self.assertEqual(service.get(job_path("own", "history"))["source"], "process")

        [call] = service.get("/api/failed-calls")["calls"]
        service.expect(404, "POST", f"/api/failed-calls/{call['id']}x/retry")
        service.post(f"/api/failed-calls/{call['id']}/discard")
        service.until("the store discarded")
        service.expect(404, "POST", f"/api/failed-calls/{call['id']}/retry")

    @unittest.skipUnless(os.environ.get("WITH_SQLITE"), "the SQLite store is not built")
    def test_changes_and_history_outlive_the_process_with_sqlite(self):
        path = self.folder() / "jobs.db"
        first = self.service(f"sqlite {path} first", "add failing job", "start", clock=["real"])
        first.post(job_path("job", "reschedule"), {"fixed_rate": "1h", "initial_delay": "1h"})
        self.assertEqual(first.post(job_path("job", "pause"))["state"], "paused")
        first.post(job_path("job", "run"))
        eventually(lambda: first.get(job_path("job", "history"))["source"] == "store")
        first.do("stop")

        second = self.service(f"sqlite {path} second", "add failing job", "start", clock=["real"])
        job = second.job("job")
        self.assertEqual((job["state"], job["schedule"]["fields"]["fixed_rate"]), ("paused", "1h"))
        run = second.get(job_path("job", "history"))["runs"][0]
        self.assertEqual((run["node"], run["result"]), ("first", "failed"))
        self.assertEqual([node["name"] for node in second.get("/api/nodes")["nodes"]], ["second"])

    def test_a_database_that_is_away_is_reported(self):
        service = self.service("store away", "add quick shared", "start", "advance 10s")
        self.assertEqual(service.expect(503, "GET", "/api/nodes"), {"error": "the database is away"})
        history = service.get(job_path("shared", "history"))
        self.assertEqual((len(history["runs"]), history["store_error"]), (1, "the database is away"))

    def test_a_database_that_hangs_holds_up_nothing_else(self):
        service = self.service("store hangs", "add quick job", "start", admin="max_connections = 7")
        with ThreadPoolExecutor() as pool:
            waiting = [pool.submit(service.request, "GET", "/api/nodes") for _ in range(2)]
            for _ in waiting:
                service.until("the store hangs")
            self.assertIn("too many", service.expect(503, "GET", "/api/nodes")["error"])
            self.assertEqual(service.get("/health"), {"status": "up"})
            self.assertEqual(service.get("/api/jobs")["total"], 1)
            self.assertEqual(service.post(job_path("job", "pause"))["state"], "paused")
            service.do("store answers")
            self.assertEqual([request.result().status for request in waiting], [200, 200])

    def test_an_answer_that_takes_too_long_is_a_timeout(self):
        service = self.service("store hangs", admin='request_timeout = "1s"')
        self.assertIn("may still take effect", service.expect(504, "POST", "/api/failed-calls/1/retry")["error"])


if __name__ == "__main__":
    unittest.main()
