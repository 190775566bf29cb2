#!/usr/bin/env python3
"""Dependencies point one way: each folder includes only the public headers and the folders before it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
CORE = ["base", "time", "execute", "reflect", "invoke", "jobs", "schedule", "config", "app"]
TOOL = ["model", "scan", "check", "emit", "cli"]
OPTIONAL = ["store", "admin"]
DOOR = "app/host.hpp"
# What the tool shares with the runtime, so that both validate and encode alike.
SHARED = ["base/", "jobs/timetable.hpp", "config/", "admin/url.hpp", "admin/utf8.hpp"]
# The job's state machine has no threads, locks or I/O.
IMPURE = re.compile(r"<(atomic|condition_variable|cstdio|fstream|iostream|mutex|thread)>|\"(base|execute)/|invoke/(?!retry)")


def allowed(tree, folder):
    """The prefixes of what a folder's files may include in quotes."""
    if tree == "codegen":
        return [name + "/" for name in TOOL[:TOOL.index(folder) + 1]] + SHARED
    if folder in OPTIONAL:
        return [folder + "/", DOOR]
    return [] if folder == "include" else [name + "/" for name in CORE[:CORE.index(folder) + 1]]


faults, checked = [], 0
for tree in ("runtime", "codegen"):
    for path in sorted((ROOT / tree).rglob("*.[ch]pp")):
        folder = path.relative_to(ROOT / tree).parts[0]
        for include in re.findall(r"^#include (\S+)", path.read_text(), re.M):
            checked += 1
            name = include[1:-1]
            is_internal = include.startswith('"') or (ROOT / "runtime" / name).is_file()
            reaches_inside = folder in OPTIONAL and name.startswith("mainspring/detail/")
            if reaches_inside or (is_internal and not name.startswith(tuple(allowed(tree, folder)))):
                faults.append(f"{path.relative_to(ROOT)} may not include {include}")
            elif folder == "jobs" and IMPURE.search(include):
                faults.append(f"{path.relative_to(ROOT)} must stay pure, and includes {include}")

documented = re.findall(r"^\| `runtime/(\w+)`", (ROOT / "docs/architecture.md").read_text(), re.M)
if documented[:len(CORE) + len(OPTIONAL)] != CORE + OPTIONAL:
    faults.append(f"docs/architecture.md lists the folders as {documented}")
assert checked > 500, "the sources were not found"
sys.exit("\n".join(faults) or None)
