"""Running a program under test, and reading what it prints."""

import contextlib
import subprocess
import threading

# Only a failing test waits this long.
PATIENCE = 120


class Running:
    """A child process whose output and errors are read line by line."""

    def __init__(self, process):
        self.process = process
        self.lines = []

    def until(self, text):
        """Reads up to the next line that holds `text`, and returns it."""
        for line in self.process.stdout:
            self.lines.append(line.rstrip("\n"))
            if text in line:
                return self.lines[-1]
        raise AssertionError(f"the program ended without {text!r}:\n" + "\n".join(self.lines))

    def finish(self):
        """Reads the rest, and returns the exit status."""
        self.lines += [line.rstrip("\n") for line in self.process.stdout]
        return self.process.wait()


@contextlib.contextmanager
def running(*command, env=None):
    with subprocess.Popen(command, env=env, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            yield Running(process)
        finally:
            watchdog.cancel()
            process.kill()


def lines_of(*command):
    """What a program prints. It must succeed."""
    with running(*command) as program:
        status = program.finish()
    assert status == 0, f"exit status {status}:\n" + "\n".join(program.lines)
    return program.lines
