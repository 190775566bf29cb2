#!/usr/bin/env python3
"""Every C++ example in the docs is an excerpt of a file that is compiled, and every link leads on."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent


def trimmed(text):
    return "\n".join(line.strip() for line in text.strip().splitlines())


faults = []
for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
    text = page.read_text()
    for source, language, code in re.findall(r"(?:<!-- from (\S+) -->\s*)?^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if not source and language == "cpp":
            faults.append(f"{page.name}: an example names no source file:\n{code}")
        elif source and trimmed(code) not in trimmed((ROOT / source).read_text()):
            faults.append(f"{page.name}: this is not in {source}:\n{code}")
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        if not (page.parent / link).exists():
            faults.append(f"{page.name}: {link} does not exist")
sys.exit("\n".join(faults) or None)
