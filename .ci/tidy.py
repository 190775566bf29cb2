#!/usr/bin/env python3
"""Runs clang-tidy on every source file. Takes clang-tidy's name and a build folder.

Most of clang-tidy's time goes into the standard headers, so a unity build's units are checked whole.
"""

import concurrent.futures
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY, BUILD = sys.argv[1], Path(sys.argv[2]).resolve()

# The flags for sources that only other builds compile.
ELSEWHERE = ["-std=c++23", "-Wno-attributes", f"-I{BUILD}/tidy",
             *(f"-I{ROOT / folder}" for folder in ("runtime/include", "runtime", "codegen", "tests"))]


def flags_of(entry):
    words = shlex.split(entry["command"])
    return [word for before, word in zip(["", *words], words)
            if word.startswith(("-I", "-D", "-isystem", "-std", "-Wno-")) or before == "-isystem"]


def sources_of(entry):
    file = BUILD / entry["file"]
    is_unity = re.search(r"-unity\d+\.cpp$", file.name)
    return [Path(name).resolve() for name in (re.findall("<(.+)>", file.read_text()) if is_unity else [file])]


def generate_headers():
    targets = subprocess.check_output(["ninja", "-C", BUILD, "-t", "targets", "all"], text=True)
    generated = re.findall(r"^(\S+\.mainspring\.hpp):", targets, re.M)
    subprocess.run(["ninja", "-C", BUILD, *generated], check=True)
    consumer = ROOT / "tests/package/consumer"
    (BUILD / "tidy").mkdir(exist_ok=True)
    subprocess.run([BUILD / "codegen/mainspring", "generate", consumer / "service.hpp", "-o",
                    BUILD / "tidy/service.mainspring.hpp", "--", *ELSEWHERE], check=True)


def units():
    """Yields the files of each unit, with its flags."""
    listed = subprocess.check_output(["git", "ls-files", "*.cpp"], cwd=ROOT, text=True)
    unchecked = {ROOT / name for name in listed.splitlines()}
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    for entry in sorted(entries, key=lambda entry: -len(sources_of(entry))):
        if sources := [source for source in sources_of(entry) if source in unchecked]:
            unchecked.difference_update(sources)
            yield sources, flags_of(entry)
    for source in sorted(unchecked):
        yield [source], [*ELSEWHERE, f"-I{source.parent}"]


def check(sources, flags):
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{source}"\n' for source in sources)
        unit.flush()
        main = unit.name if len(sources) > 1 else sources[0]
        result = subprocess.run([TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", main, "--", *flags],
                                cwd=BUILD, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


generate_headers()
with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
    results = list(pool.map(lambda unit: check(*unit), units()))
print(f"clang-tidy: {results.count(True)} of {len(results)} units are clean")
sys.exit(not all(results))
