#!/usr/bin/env python3
"""Mistakes with the API fail the build, and say what to do. Takes the compiler's command line."""

import subprocess
import sys

result = subprocess.run(sys.argv[1:], capture_output=True, text=True)
errors = [line for line in result.stderr.splitlines() if "error" in line]
for advice in ("run `mainspring generate NAME.hpp -o NAME.mainspring.hpp` in the build",
               "use app.make_shared<T>(...) or app.add<T>(...)",
               "nothing would run this coroutine to its end",
               "take a reference, as in auto& object = app.add<T>()",
               "nothing would run the coroutine that `next` returns",
               "a job takes nothing, a std::stop_token or a const mainspring::Run&"):
    assert any(advice in line for line in errors), f"no error says {advice!r}:\n{result.stderr}"
