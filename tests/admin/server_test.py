"""Who is let in, what bounds a request, and how the server is configured."""

import os
import socket
import unittest

from harness import TOKEN, Case, job_path, rest_of

PROBE = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


class Access(Case):
    def test_only_the_page_and_the_probe_need_no_token(self):
        service = self.service("add quick job", "start")
        wrong = [None, "", "Bearer", "Bearer wrong", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN * 2}",
                 f"Basic {TOKEN}", TOKEN]
        for method, path in [("GET", "/api/jobs"), ("GET", "/metrics"), ("GET", "/api/health"),
                             ("GET", "/nothing"), ("GET", f"/api/jobs?token={TOKEN}"),
                             ("GET", "/health/../api/jobs"), ("POST", job_path("job", "pause"))]:
            for authorization in wrong:
                response = service.request(method, path, Authorization=authorization)
                self.assertEqual((response.status, response.getheader("WWW-Authenticate")),
                                 (401, "Bearer"), (path, authorization))
        self.assertEqual(service.job("job")["state"], "scheduled")
        service.expect(200, "GET", "/api/jobs", Authorization=f"bearer  {TOKEN}")
        for path in ["/", "/main.js", "/health"]:
            self.assertEqual(service.request("GET", path, Authorization=None).status, 200)

    def test_another_site_cannot_read_or_act_even_with_the_token(self):
        service = self.service("add quick job", "start", admin='hosts = ["ops.example", "orders"]')
        for headers in [{"Origin": "http://other.example"}, {"Origin": "null"},
                        {"Origin": "http://127.0.0.1:1"}, {"Origin": "https://ops.example.other.example"},
                        {"Host": "other.example"}, {"Host": "127.0.0.1.other.example"},
                        {"Host": "other.example", "Origin": "http://other.example"}]:
            for method, path in [("GET", "/"), ("GET", "/health"), ("GET", "/api/jobs"),
                                 ("OPTIONS", "/api/jobs"), ("POST", job_path("job", "pause"))]:
                response = service.request(method, path, **headers)
                self.assertEqual(response.status, 403, (path, headers))
                self.assertIsNone(response.getheader("Access-Control-Allow-Origin"))
        self.assertEqual(service.job("job")["state"], "scheduled")
        for headers in [{"Origin": service.url}, {"Host": "LOCALHOST:1"}, {"Host": "[::1]:1"},
                        {"Host": "Orders:1"}, {"Origin": "https://ops.example"}]:
            service.expect(200, "GET", "/api/jobs", **headers)

    def test_the_page_may_use_nothing_from_elsewhere_and_cannot_be_framed(self):
        policy = self.service().request("GET", "/").getheader("Content-Security-Policy")
        for rule in ["default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"]:
            self.assertIn(rule, policy)

    def test_the_probe_follows_the_app_and_names_nothing(self):
        service = self.service("add failing secret")
        self.assertEqual(service.expect(503, "GET", "/health"), {"status": "down"})
        service.do("start", "advance 1s")
        self.assertEqual(service.request("GET", "/health").text, '{"status":"up"}\n')
        service.do("advance 10s")
        self.assertEqual(service.get("/health"), {"status": "degraded"})
        idle = self.connect(service)
        service.do("stop")
        self.assertEqual(rest_of(idle), b"")


class Bounds(Case):
    def test_an_oversized_or_malformed_request_is_refused_with_a_reason(self):
        service = self.service("start")
        post = b"POST /api/jobs HTTP/1.1\r\nHost: localhost\r\n"
        for status, request in [
            (413, post + b"Content-Length: 99999999999\r\n\r\n"),
            (413, post + b"Content-Length: 1000000\r\n\r\n" + b"x" * 1000000),
            (413, post + b"Transfer-Encoding: chunked\r\n\r\n" + (b"400\r\n" + b"x" * 1024 + b"\r\n") * 17),
            (431, post + b"Cookie: " + b"x" * 40000 + b"\r\n\r\n"),
            (431, b"GET /" + b"x" * 100000),
            (400, b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n"),
        ]:
            answer = rest_of(self.connect(service, request))
            self.assertRegex(answer, rb'(?s)^HTTP/1.1 %d .*"error"' % status)
        service.get("/health")

    def test_a_stalled_request_is_closed(self):
        service = self.service(admin='request_timeout = "200ms"')
        stalled = [self.connect(service, start) for start in [
            b"", b"GET /hea", b"POST /api/jobs HTTP/1.1\r\nContent-Length: 10\r\n\r\n{"]]
        dripping = self.connect(service, b"GET /health HTTP/1.1\r\nX: ")
        dripping.settimeout(0.05)
        for _ in range(1000):
            try:
                dripping.send(b"x")
                self.assertEqual(dripping.recv(1), b"")
                break
            except TimeoutError:
                continue
            except ConnectionError:
                break
        else:
            self.fail("a client that drips bytes is never cut off")
        self.assertEqual([rest_of(connection) for connection in stalled], [b""] * 3)

    def test_stalled_clients_give_way_and_delay_no_job(self):
        service = self.service("add_many 1000 job", "start",
                               admin='max_connections = 4\nrequest_timeout = "1h"')
        stalled = [self.connect(service, b"GET /") for _ in range(20)]
        never_reads = f"GET /api/jobs?limit=1000 HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"
        self.connect(service, never_reads.encode() * 20)
        service.do("advance 20s")
        self.assertEqual(service.job("job0")["counts"]["runs"], 2)
        self.assertEqual([rest_of(connection) for connection in stalled[:17]], [b""] * 17)

    def test_a_connection_serves_many_requests_and_old_probes_work(self):
        service = self.service("start")
        answers = rest_of(self.connect(service, PROBE * 2 + b"HEAD /health HTTP/1.0\r\n\r\n"))
        self.assertEqual((answers.count(b" 200 OK"), answers.count(b'"up"')), (3, 2))


class Options(Case):
    def test_it_listens_on_loopback_and_does_not_log_a_given_token(self):
        service = self.service()
        self.assertEqual(service.url, f"http://127.0.0.1:{service.port}")
        self.assertEqual(service.log[0], f"the dashboard is at {service.url}")

    def test_the_configuration_wins_over_code(self):
        service = self.service(admin='token = " from-file\\n"\r\naddress = "localhost"')
        service.expect(200, "GET", "/api/jobs", Authorization="Bearer from-file")
        service.expect(401, "GET", "/api/jobs", Authorization=f"Bearer {TOKEN}")
        self.assertEqual(self.service(admin="enabled = false").port, 0)

    def test_a_missing_token_is_made_and_shown_once(self):
        first, second = (self.service("start", admin='token = "${NO_SUCH_VARIABLE:}"') for _ in range(2))
        self.assertRegex(first.token, "^[0-9a-f]{32}$")
        self.assertNotEqual(first.token, second.token)
        self.assertEqual([line for line in first.log if first.token in line and "listening" not in line],
                         [f"the dashboard is at {first.url}/#token={first.token}"])
        first.get("/api/jobs")
        first.expect(401, "GET", "/api/jobs", Authorization="Bearer ")

    def test_a_bad_option_names_its_place_and_cause(self):
        taken = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        for line, message in [
            ("prot = 0", "toml:2:1: unknown key 'prot' in [admin]; did you mean 'port'?"),
            ("port = 70000", "toml:2:1: port must be from 0 to 65535"),
            ('address = "my-host"', "toml:2:1: address must be an IP address"),
            ('token = "two secrets"', "toml:2:1: token must be at most"),
            ('hosts = "http://ops"', "toml:2:1: hosts must be plain names"),
            ("request_timeout = 10", "toml:2:1: request_timeout needs a unit"),
            ("max_connections = 0", "toml:2:1: max_connections must be 1 or more"),
            (f"port = {taken}", f"cannot listen on 127.0.0.1:{taken}: Address already in use"),
        ]:
            with self.subTest(line):
                process = self.launch(os.environ["SERVICE"], self.config_file(f"[admin]\n{line}"))
                output, _ = process.communicate()
                self.assertEqual(process.returncode, 1)
                self.assertIn(message, output)
                self.assertNotIn("secrets", output)


if __name__ == "__main__":
    unittest.main()
