"""Runs the real tool on files in a scratch folder."""

import json
import os
import pathlib
import shlex
import subprocess
import tempfile
import unittest

TOOL = os.path.abspath(os.environ["MAINSPRING"])
INCLUDE = "-I" + os.path.abspath(os.environ["MAINSPRING_INCLUDE"])
CXX = shlex.split(os.environ.get("CXX", "c++"))


class ToolTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name).resolve()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def read(self, name):
        return (self.folder / name).read_text()

    def run_in_folder(self, *command):
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, errors="replace", check=False
        )

    def succeeds(self, *arguments):
        """Returns what the tool prints."""
        done = self.run_in_folder(TOOL, *arguments)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def fails(self, *arguments):
        """Returns the tool's errors."""
        done = self.run_in_folder(TOOL, *arguments)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        return done.stderr

    def generate(self, name, *arguments):
        self.assertEqual(self.succeeds("generate", name, "-o", "out.hpp", *arguments), "")
        return self.read("out.hpp")

    def jobs(self, *arguments):
        listing = json.loads(self.succeeds("list", "--json", *arguments))
        return {job["name"]: job["arguments"] for job in listing["jobs"]}

    def compile(self, name, *flags):
        warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
        return self.run_in_folder(
            *CXX, "-std=c++20", "-fsyntax-only", *warnings, "-Wno-attributes", INCLUDE, *flags, name
        )
