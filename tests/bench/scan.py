#!/usr/bin/env python3
"""Times the scan beside `g++ -fsyntax-only` and beside a clean build, in CPU time."""

import argparse
import json
import pathlib
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile

FLAGS = ["-std=c++20", f"-I{pathlib.Path(__file__).resolve().parents[2]}/runtime/include"]
COMPILER = ["g++", "-Wno-attributes", *FLAGS]
OPTIONAL_INCLUDES = ["array", "deque", "functional", "map", "mutex", "set", "unordered_map", "vector"]


def cpu_seconds(command, folder):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(command, cwd=folder, check=True)
    return used() - before


def service_header(name, includes):
    lines = "".join(f"#include <{header}>\n" for header in includes)
    return f"""#pragma once
#include <mainspring/future.hpp>
#include <stop_token>
#include <string>
{lines}
class {name} {{
 public:
  virtual ~{name}() = default;
  [[async]] virtual void send(std::string to, std::string text);
  [[async]] virtual mainspring::Future<int> unread(const std::string& user) const;
  [[scheduled(cron = "0 0 1 * * ?", zone = "Asia/Shanghai")]] void close();

 private:
  [[scheduled(fixed_rate = 5s, initial_delay = 1s)]] void poll(std::stop_token stop);
  std::string last_;
}};
"""


def service_source(name):
    return f"""#include "{name}.hpp"
void {name}::send(std::string to, std::string text) {{ last_ = to + ": " + text; }}
mainspring::Future<int> {name}::unread(const std::string& user) const {{ return last_ == user; }}
void {name}::close() {{ last_.clear(); }}
void {name}::poll(std::stop_token stop) {{ if (!stop.stop_requested()) last_ += '.'; }}
"""


def report(what, ours, theirs, against, target=None):
    ratio = ours / theirs
    holds = target is None or ratio <= target
    verdict = f"  (at most {target}: {'holds' if holds else 'MISSED'})" if target else ""
    print(f"{what:<34} {ours:7.3f} s / {theirs:7.3f} s {against:<14} = {ratio:5.3f}{verdict}")
    return holds


def one_header(tool, folder, label, includes, rounds):
    header = folder / "one.hpp"
    scan = [tool, "generate", header.name, "-o", "one.mainspring.hpp", "--depfile", "one.d", "--", *FLAGS]
    compiler, cold, rescan = [], [], []
    for _ in range(rounds):
        header.write_text(service_header("Service", includes))
        shutil.rmtree(folder / ".mainspring-cache", ignore_errors=True)
        compiler.append(cpu_seconds([*COMPILER, "-w", "-fsyntax-only", header.name], folder))
        cold.append(cpu_seconds(scan, folder))
        header.write_text(header.read_text().replace("5s", "6s"))
        rescan.append(cpu_seconds(scan, folder))
    syntax_only = statistics.median(compiler)
    return [
        report(f"cold scan, {label}", statistics.median(cold), syntax_only, "syntax-only"),
        report(f"rescan, {label}", statistics.median(rescan), syntax_only, "syntax-only", 0.1),
    ]


def project(tool, folder, size):
    """Sources include their plain headers, and only main.cpp the generated ones."""
    shutil.rmtree(folder / ".mainspring-cache", ignore_errors=True)
    choose = random.Random(1)
    names = [f"Service{i}" for i in range(size)]
    for name in names:
        includes = sorted(choose.sample(OPTIONAL_INCLUDES, 2))
        (folder / f"{name}.hpp").write_text(service_header(name, includes))
        (folder / f"{name}.cpp").write_text(service_source(name))
    (folder / "main.cpp").write_text(
        "".join(f'#include "app.p/{name}.mainspring.hpp"\n' for name in names)
        + "int main() {\n  mainspring::App app;\n"
        + "".join(f"  app.add<{name}>();\n" for name in names)
        + "  return app.run();\n}\n"
    )
    compiles = {f"{name}.cpp": [*COMPILER, "-O2", "-c", f"{name}.cpp", "-o", f"app.p/{name}.o"] for name in [*names, "main"]}
    database = [{"directory": str(folder), "file": file, "arguments": words} for file, words in compiles.items()]
    (folder / "compile_commands.json").write_text(json.dumps(database))

    scans = [
        [tool, "generate", f"{name}.hpp", "-o", f"app.p/{name}.mainspring.hpp", "--depfile", f"app.p/{name}.d", "-p", "."]
        for name in names
    ]
    scanning = sum(cpu_seconds(command, folder) for command in scans)
    compiling = sum(cpu_seconds(command, folder) for command in compiles.values())
    return report(f"project of {size} headers", scanning, compiling, "compiling", 0.1)


def growth(tool, folder):
    def seconds(count):
        methods = "".join(
            f"  [[scheduled(fixed_rate = {i + 1}s)]] void job{i}();\n  [[async]] virtual void call{i}(int n);\n"
            for i in range(count // 2)
        )
        (folder / "large.hpp").write_text(f"struct Large {{\n{methods}}};\n")
        return min(cpu_seconds([tool, "generate", "large.hpp", "-o", "large.out.hpp"], folder) for _ in range(3))

    # Four times the methods: 4 is linear, and 16 quadratic.
    return report("10,000 methods in one header", seconds(10_000), seconds(2_500), "for 2,500", 5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path, help="an optimised build folder")
    parser.add_argument("--headers", type=int, default=200, help="the size of the generated project")
    parser.add_argument("--rounds", type=int, default=5, help="how often each header is timed")
    options = parser.parse_args()
    tool = options.build.resolve() / "codegen/mainspring"
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        held = one_header(tool, folder, "standard headers", [], options.rounds)
        held += one_header(tool, folder, "with Beast", ["utility", "boost/beast.hpp"], options.rounds)
        held.append(project(tool, folder, options.headers))
        held.append(growth(tool, folder))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
