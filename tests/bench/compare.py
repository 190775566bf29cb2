#!/usr/bin/env python3
"""Runs Mainspring and its peers in turn, each in a fresh process, and compares their medians."""

import argparse
import functools
import glob
import json
import re
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
JARS = ("spring3-core", "spring3-beans", "spring3-aop", "spring3-context", "spring3-expression",
        "aopalliance", "commons-logging", "quartz2", "slf4j-api", "slf4j-nop")
JAVA = ("call_1/Spring", "call_4/Spring", "call_string/Spring", "get/Spring", "burst/Spring",
        "burst/Quartz", "cron_utc/Quartz", "cron_new_york/Quartz")
CRON = ("0/2 * * * * ?", "0 0 1 * * ?", "0 */15 9-17 ? * MON-FRI", "0 15 10 L * ?",
        "0 0 12 ? * FRI#3", "0 0 0 29 2 ?")
LABELS = {"ns": "time a call", "cpu_ns": "CPU", "p99_ns": "p99 lateness", "bytes": "memory",
          "kept_up": "share of firings made"}
FIRING = {"cpu_ns": None, "p99_ns": None, "kept_up": None}

# For each kind of work: its title, and for each figure the least that best peer / Mainspring may be.
WORK = {
    "call_1": ("Fire-and-forget call, 1 caller", {"ns": 2}),
    "call_4": ("Fire-and-forget call, 4 callers", {"ns": 2}),
    "call_string": ("Fire-and-forget call with a string", {"ns": 2}),
    "call_text": ("Fire-and-forget call with 500 bytes of text", {"ns": None}),
    "get": ("Call and Future::get", {"ns": 2}),
    "serial": ("Call to a [[serial]] object", {"ns": None}),
    "burst": ("100,000 jobs due at one instant", FIRING | {"cpu_ns": 2, "p99_ns": 2}),
    "spread": ("1,000,000 one-second jobs, spread out", FIRING | {"cpu_ns": 4, "p99_ns": 10}),
    "spread_2m": ("2,000,000 one-second jobs, spread out", FIRING),
    "spread_100k": ("100,000 one-second jobs, spread out", FIRING),
    "one_job": ("One job, every 10 ms", FIRING),
    "ten_jobs": ("Ten jobs, every 100 ms", FIRING),
    "blocking": ("40 jobs that block for 50 ms, every 100 ms", FIRING),
    "memory": ("Memory a job", {"bytes": 1}),
    "cron_utc": ("Next cron time, UTC", dict.fromkeys(CRON, 20)),
    "cron_new_york": ("Next cron time, New York", dict.fromkeys(CRON, 20)),
    "control_small": ("Control with 1,000 jobs",
                      dict.fromkeys(("add", "cancel", "reschedule", "pause", "look_up"))),
    "control_large": ("Control with 1,000,000 jobs",
                      dict.fromkeys(("add", "cancel", "reschedule", "pause", "look_up"))),
    "idle": ("Idle with 10,000 daily jobs, each second", {"wakes": None, "cpu_ns": None}),
    "compile": ("Compiling the hello sample's main.cpp", {"cpu_ns": 2}),
}


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def run_native(program, name):
    pattern = "^" + re.sub(r"([][.+()])", r"\\\1", name) + "/iterations"
    report = output_of(program, "--benchmark_filter=" + pattern, "--benchmark_format=json")
    return json.loads(report)["benchmarks"][0]


def run_java(classes, name):
    jars = [jar for stem in JARS for jar in glob.glob(f"/usr/share/java/{stem}.jar")]
    class_path = ":".join([classes, *jars])
    if not Path(classes, "Peers.class").exists():
        output_of("javac", "-cp", class_path, "-d", classes, HERE / "Peers.java")
    return json.loads(output_of("java", "-Xms4g", "-cp", class_path, "Peers", name))


def run_compiler(source, *flags):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime
    before = spent()
    output_of("g++", "-std=c++20", "-O2", "-Wno-attributes", *flags, "-c", source, "-o", "/dev/null")
    return {"cpu_ns": 1e9 * (spent() - before)}


def contenders(build, scratch):
    """Maps "work/contender" to a function that measures it once."""
    program = build / "tests/bench/bench"
    names = [line.rsplit("/", 1)[0] for line in output_of(program, "--benchmark_list_tests").splitlines()]
    found = {name: functools.partial(run_native, program, name) for name in names}
    found |= {name: functools.partial(run_java, scratch, name) for name in JAVA}
    asio = Path(scratch, "asio.cpp")
    asio.write_text("#include <utility>\n#include <boost/asio.hpp>\n")
    found["compile/Mainspring"] = functools.partial(
        run_compiler, ROOT / "samples/hello/main.cpp", f"-I{ROOT}/runtime/include",
        f"-I{ROOT}/samples/hello", f"-I{build}/samples/hello.p")
    found["compile/only <boost/asio.hpp>"] = functools.partial(run_compiler, asio)
    return found


def show(figure, value):
    if figure == "kept_up":
        return f"{value:.0%}"
    if figure in ("bytes", "wakes"):
        return f"{value:.0f} B" if figure == "bytes" else f"{value:.1f}"
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3), ("ns", 1)):
        if value >= size or size == 1:
            return f"{value / size:.3g} {unit}" if value / size < 999 else f"{value / size:.0f} {unit}"


def show_spread(figure, runs):
    values = [run[figure] for run in runs]
    return "{} ({} to {})".format(*(show(figure, of(values)) for of in (statistics.median, min, max)))


def report(work, results):
    """Prints one kind of work, and returns how many targets it misses."""
    title, targets = WORK[work]
    print(f"\n{title}")
    misses = 0
    for figure, target in targets.items():
        values = {name: statistics.median(run[figure] for run in runs) for name, runs in results.items()}
        peers = [value for name, value in values.items() if not name.startswith("Mainspring")]
        line = f"  {LABELS.get(figure, figure):<24}"
        line += "; ".join(f"{name} {show_spread(figure, runs)}" for name, runs in results.items())
        if peers and figure != "kept_up":
            ratio = min(peers) / values["Mainspring"]
            line += f"  => {ratio:.2f}x the best peer"
            if target:
                line += f" (target {target}x: {'met' if ratio >= target else 'MISSED'})"
                misses += ratio < target
        print(line, flush=True)
    return misses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("work", nargs="*", help="prefixes of: " + " ".join(WORK))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-java", action="store_true")
    arguments = parser.parse_intermixed_args()
    chosen = [work for work in WORK if work.startswith(tuple(arguments.work or [""]))]
    if not chosen:
        parser.error("no such work")

    misses = 0
    with tempfile.TemporaryDirectory() as scratch:
        everyone = contenders(arguments.build.resolve(), scratch)
        for work in chosen:
            entrants = {name.split("/", 1)[1]: measure for name, measure in everyone.items()
                        if name.startswith(work + "/") and not (arguments.no_java and name in JAVA)}
            results = {name: [] for name in entrants}
            for _ in range(arguments.rounds):
                for name, measure in entrants.items():
                    results[name].append(measure())
            misses += report(work, results)
    print(f"\n{misses} targets missed")


if __name__ == "__main__":
    main()
