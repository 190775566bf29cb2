"""Headers from Debian's packages, annotated here, and other inputs of real size."""

import pathlib
import re
import unittest

from tool import INCLUDE, ToolTest

METHOD = re.compile(r"^([ \t]+)((?:virtual |static )?(?:void|bool|int|size_t) (\w+)\s*\([^;{}]*\)( const)?;)", re.M)


class RealHeaders(ToolTest):
    def annotate_and_check(self, path, at_least, *flags):
        """Numbers the plain method declarations; each number must come back on its own method."""
        names = []

        def annotate(match):
            names.append(match[3])
            return f"{match[1]}[[probe::mark({len(names) - 1})]] {match[2]}"

        self.write("in.hpp", METHOD.sub(annotate, pathlib.Path(path).read_text()))
        header = self.generate("in.hpp", "--namespace", "probe", "--no-cache", "--", *flags)
        found = re.findall(r'// \S+::(\w+)\n.*\n +\{"", std::int64_t\{(\d+)\}', header)
        self.assertEqual({(name, int(number)) for name, number in found} - set(zip(names, range(len(names)))), set())
        self.assertGreaterEqual(len(set(found)), at_least)
        self.write("use.cpp", '#include "out.hpp"\n')
        self.assertEqual(self.compile("use.cpp", "-w", *flags).stderr, "")
        return len(names), len(set(found))

    def test_pugixml(self):
        annotated, found = self.annotate_and_check("/usr/include/pugixml.hpp", 60)
        self.assertEqual(found, annotated)

    def test_doctest(self):
        self.annotate_and_check("/usr/include/doctest/doctest.h", 10)

    def test_a_header_that_includes_beast(self):
        self.write(
            "in.hpp",
            """#pragma once
#include <utility>
#include <boost/asio/awaitable.hpp>
#include <boost/beast.hpp>
namespace http = boost::beast::http;
struct Server : std::enable_shared_from_this<Server>, boost::beast::flat_buffer {
  virtual ~Server() = default;
  [[async]] virtual boost::asio::awaitable<int> serve(http::request<http::string_body> request);
  [[scheduled(fixed_delay = std::chrono::seconds(30))]] boost::asio::awaitable<void> ping();
};""",
        )
        header = self.generate("in.hpp", "--", INCLUDE)
        self.assertIn("#include <mainspring/asio.hpp>", header)
        self.assertIn("nanoseconds{30000000000}", header)
        self.assertEqual(self.generate("in.hpp", "--", INCLUDE), header)
        self.write("use.cpp", '#include "out.hpp"\nvoid f(mainspring::App& app) { app.add<Server>(); }\n')
        self.assertEqual(self.compile("use.cpp", "-std=c++23").stderr, "")

    def test_a_header_that_uses_the_newest_standard_library(self):
        self.write(
            "in.hpp",
            """#pragma once
#include <expected>
#include <flat_map>
#include <print>
struct Prices {
  virtual ~Prices() = default;
  [[async]] virtual void take(std::flat_map<int, std::expected<int, int>> all) { std::println("{}", all.size()); }
};""",
        )
        self.write("use.cpp", '#include "out.hpp"\nvoid f(mainspring::App& app) { app.add<Prices>(); }\n')
        for standard in "-std=c++23", "-std=c++26":
            self.assertIn("flat_map", self.generate("in.hpp", "--", standard))
            self.assertEqual(self.compile("use.cpp", standard).stderr, "")

    def test_thousands_of_methods(self):
        methods = "".join(f"[[scheduled(fixed_rate = {i + 1})]] void m{i}();\n" for i in range(2000))
        self.write("in.hpp", f"struct C {{\n{methods}}};")
        self.assertEqual(self.jobs("in.hpp"), {f"C::m{i}": f"fixed_rate = {i + 1}" for i in range(2000)})


if __name__ == "__main__":
    unittest.main()
