#!/usr/bin/env python3
"""Checks every source file. Takes clang-tidy's name and a build folder.

Most of clang-tidy's time goes into the standard headers, so it checks a unity build's units whole.
What users build must also compile file by file, as it does in a subproject.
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


def passes(*command):
    result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def is_tidy(sources, flags):
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{source}"\n' for source in sources)
        unit.flush()
        main = unit.name if len(sources) > 1 else sources[0]
        return passes(TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", main, "--", *flags)


def compiles_alone(source, flags):
    return passes("c++", "-fsyntax-only", *flags, source)


generate_headers()
shipped = [(source, flags) for sources, flags in units() for source in sources
           if source.relative_to(ROOT).parts[0] in ("runtime", "codegen")]
with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
    tidy = list(pool.map(lambda unit: is_tidy(*unit), units()))
    alone = list(pool.map(lambda file: compiles_alone(*file), shipped))
print(f"clang-tidy: {sum(tidy)} of {len(tidy)} units are clean")
print(f"{sum(alone)} of {len(alone)} files compile alone")
sys.exit(not all(tidy + alone))
