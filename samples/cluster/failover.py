#!/usr/bin/env python3
"""Starts a throw-away PostgreSQL and three nodes, kills one in the middle of a run, and shows
another take the run over."""

import argparse
import os
import subprocess
import sys
import time
from contextlib import ExitStack

from throwaway_postgres import Postgres


def show(output, nodes):
    def follow(wanted):
        for line in output:
            print(line, end="", flush=True)
            if wanted in line:
                return line
        sys.exit("every node has ended")

    follow("invoiced")
    victim, text = follow("closing").split(": ", 1)
    nodes[victim].kill()
    killed = time.monotonic()
    print(f"--- kill -9 {victim}; its lease must now run out", flush=True)
    heir = follow(text.split(",")[0]).split(":")[0]
    print(f"--- {heir} took over the same slot after {time.monotonic() - killed:.1f} s", flush=True)
    follow("invoiced")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cluster_node", nargs="?", default="build/samples/cluster/cluster_node")
    parser.add_argument("--lease", default="10s")
    arguments = parser.parse_args()
    if not os.path.exists(arguments.cluster_node):
        sys.exit(f"{arguments.cluster_node} is not built: run 'meson compile -C build' first")
    with Postgres() as server, ExitStack() as stack:
        reader, writer = os.pipe()
        output = stack.enter_context(open(reader))
        nodes = {}
        for name in "node-1", "node-2", "node-3":
            command = [arguments.cluster_node, server.url(), name, arguments.lease]
            nodes[name] = stack.enter_context(
                subprocess.Popen(command, stdout=writer, stderr=writer))
            stack.callback(nodes[name].terminate)
        os.close(writer)
        show(output, nodes)


if __name__ == "__main__":
    main()
