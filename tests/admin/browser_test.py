"""The dashboard in headless Chromium, as an operator uses it."""

import os
import re
import signal
import tempfile
import unittest

from browser import Browser
from harness import Case, Client, eventually

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"


def row(job_id):
    return f'.jobs [data-key="{job_id}"]'


class Dashboard(Case):
    @classmethod
    def setUpClass(cls):
        profile = cls.enterClassContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        cls.page = Browser(profile)
        cls.addClassCleanup(cls.page.close)

    def visit(self, service, fragment):
        self.page.requests.clear()
        self.page.open(f"{service.url}/{fragment}")

        def leave():
            self.page.open("about:blank")
            self.assertEqual(self.page.faults, [])
            foreign = [url for url in self.page.requests if not url.startswith((service.url, "about:"))]
            self.assertEqual(foreign, [])

        self.addCleanup(leave)
        return self.page

    def focused(self):
        return self.page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.id")

    def order_service(self):
        config = self.config_file(f'[admin]\nport = 0\n[values]\n"shop.supplier" = "{MARKUP}"\n')
        process = self.launch("sh", "-c", 'exec "$@" 2>&1', "sh", os.environ["ORDERS"], "--serve", config)
        link = next(filter(None, (re.search(r":(\d+)/#token=(\w+)", line) for line in process.stdout)))

        def end():
            process.send_signal(signal.SIGTERM)
            process.communicate()
            self.assertEqual(process.returncode, 0)

        self.addCleanup(end)
        return Client(int(link[1]), link[2])

    def test_a_job_of_the_order_service_is_paused_run_and_rescheduled(self):
        shop = self.order_service()
        page = self.visit(shop, f"#token={shop.token}")
        name = "Orders::close_deliveries"
        page.wait_for(row(name), "At 01:00 every day")
        self.assertEqual(page.evaluate("location.hash"), "")

        page.click(f"{row(name)} [data-verb=pause]")
        page.wait_for(f"{row(name)} .badge", "Paused")
        paused = shop.job(name)
        self.assertEqual(paused["state"], "paused")
        page.click(f"{row(name)} [data-verb=run]")
        page.wait_for(row(name), "Succeeded")
        eventually(lambda: shop.job(name)["counts"]["runs"] == paused["counts"]["runs"] + 1)
        page.click(f"{row(name)} [data-verb=resume]")
        page.wait_for(f"{row(name)} .badge", "Scheduled")

        page.click(f"{row(name)} [data-verb=reschedule]")
        page.wait_for(".preview", "At 01:00")
        page.replace_text("0 30 25 * * ?")
        page.wait_for("#cron-error", "hour")
        self.assertEqual(page.texts("#cron-error mark"), ["25"])
        page.replace_text("0 30 2 * * ?")
        page.wait_for(".preview", "At 02:30")
        self.assertEqual((len(page.texts(".preview li")), page.texts("#cron-error mark")), (5, []))
        page.press("Enter")
        page.wait_for("#job-head", "At 02:30")
        self.assertEqual(shop.job(name)["schedule"]["text"], 'cron = "0 30 2 * * ?", zone = "Asia/Shanghai"')
        page.wait_for(".plot rect.succeeded")

    def test_markup_in_a_name_and_an_error_stays_text(self):
        shop = self.order_service()
        page = self.visit(shop, f"#token={shop.token}")
        page.wait_for(".jobs tbody tr:first-child .error-text", f"{MARKUP} does not answer")
        restock = ".jobs [data-key^=restock]"
        page.wait_for(f"{restock} .link", f"restock from {MARKUP}")
        page.wait_for(".timeline", MARKUP)
        page.click(f"{restock} .link")
        page.wait_for("#job-name", MARKUP)
        page.wait_for(".errors pre", f"{MARKUP} does not answer")
        page.click("#job-actions [data-verb=pause]")
        page.wait_for("#toast", MARKUP)
        self.assertEqual(page.evaluate("document.querySelectorAll('b, img:not(.top img)').length"), 0)

    def test_it_works_by_keyboard_alone(self):
        service = self.service("add_many 60 job ", "add quick ..", "start")
        page = self.visit(service, "")
        page.wait_for("#sign-in")
        page.press(*"wrong", "Enter")
        page.wait_for("#token-error", "does not accept")
        page.press(*service.token, "Enter")
        page.wait_for("#jobs footer", "1–25 of 61")

        page.press("/", ".", ".")
        eventually(lambda: page.texts(".jobs .link") == [".."])
        page.press("Tab", "Tab", "Enter")
        page.wait_for(".jobs .badge", "Paused")
        self.assertEqual(self.focused(), "Resume: ..")
        page.press("Tab", "Tab", "Enter")
        eventually(lambda: self.focused() == "fixed_rate")
        page.press(*"2min", "Enter")
        page.wait_for("#job-head", "Every 2 minutes")
        page.press("Escape")
        eventually(lambda: not page.texts("#job") and self.focused() == "Reschedule: ..")

    def test_a_late_refusal_leaves_the_next_token_alone(self):
        service = self.service("add quick a", "start")
        page = self.visit(service, "")
        page.wait_for("#sign-in")
        page.evaluate("""{
            const send = fetch, gate = new Promise((open) => { window.letThrough = open; });
            window.fetch = (path, options) => {
                if (!path.startsWith("api/health")) return send(path, options);
                window.fetch = send;
                return window.late = gate.then(() => new Response("{}", { status: 401 }));
            };
        }""")
        page.press(*"wrong", "Enter")
        page.wait_for("#token-error", "does not accept")
        page.press(*service.token[:5])
        page.evaluate("letThrough(), late.then(() => new Promise((done) => setTimeout(done, 100)))")
        page.press(*service.token[5:], "Enter")
        page.wait_for(".jobs .link", "a")

    def test_pages_filters_links_themes_and_narrow_windows(self):
        service = self.service("add_many 30 job ", "add failing z/" + "long" * 50, "start", "advance 10s")
        page = self.visit(service, f"#token={service.token}")
        page.click("[aria-label='Next page']")
        page.wait_for("#jobs footer", "26–31 of 31")
        page.click(".tile.failing")
        eventually(lambda: page.texts(".jobs .badge") == ["Failing"])

        background = lambda: page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.prefer("dark")
        dark = background()
        page.prefer("light")
        self.assertNotEqual(background(), dark)
        page.click("#theme")
        self.assertEqual(background(), dark)

        page.resize(360, 700)
        self.addCleanup(page.resize, 1280, 900)
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 360)
        page.open(f"{service.url}/#job=job%207")
        page.wait_for("#job-name", "job 7")

    def test_rows_stay_put_under_a_moving_pointer(self):
        service = self.service("add quick a", "add failing b", "start")
        page = self.visit(service, f"#token={service.token}")
        page.point_at(row("a"))
        service.do("advance 10s")
        eventually(lambda: page.point_at(row("a")) and "Failing" in page.texts(".jobs .badge"))
        self.assertEqual(page.texts(".jobs .link"), ["a", "b"])
        page.point_at(".jobs thead")
        eventually(lambda: page.texts(".jobs .link") == ["b", "a"])

    def test_a_failed_call_is_retried_and_a_lost_service_is_noticed(self):
        service = self.service("store answers", "start")
        page = self.visit(service, f"#token={service.token}")
        page.wait_for("#nodes", "<b>till</b>:7")
        page.wait_for("#calls", "<i>mailbox</i> full")
        page.click("[data-verb=retry]")
        service.until("the store retried the call")
        page.wait_for("#calls", "No durable call has failed")
        service.do("stop")
        page.wait_for("#banners", "out of date")


if __name__ == "__main__":
    unittest.main()
