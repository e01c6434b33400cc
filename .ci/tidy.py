"""Runs clang-tidy on every source file, with many files to a translation unit.

Nearly all of clang-tidy's time goes into the headers of Eigen, PETSc and GoogleTest, so files with
the same flags are checked together. A file whose private names clash with an earlier one's does
not compile there, and is checked in a further unit.

Usage: tidy.py BUILD_DIR [PATH_PREFIX...]
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FILES_PER_UNIT = 24
DIAGNOSTIC = re.compile(r"^(?=\S+:\d+:\d+: (?:warning|error): )", re.MULTILINE)

Flags = tuple[str, ...]


def files_by_flags(build: Path, prefixes: list[str]) -> dict[Flags, list[str]]:
    wanted = tuple(str(Path(prefix).resolve()) for prefix in prefixes or ["."])
    groups: dict[Flags, list[str]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"].startswith(wanted):
            words = shlex.split(entry["command"])
            groups[tuple(words[1:words.index("-o")])].append(entry["file"])
    return groups


def diagnostics_of(files: list[str], flags: Flags) -> list[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{file}"\n' for file in files)
        unit.flush()
        command = ["clang-tidy-16", "--quiet", "--config-file=.clang-tidy", unit.name, "--"]
        result = subprocess.run([*command, *flags, "-w", "-ferror-limit=0"],
                                capture_output=True, text=True, check=False)
    found = [text for text in DIAGNOSTIC.split(result.stdout) if text.strip()]
    return found if found or result.returncode == 0 else [f"clang-tidy failed: {result.stderr}"]


def check(files: list[str], flags: Flags) -> list[str]:
    found = diagnostics_of(files, flags)
    errors = [text for text in found if "[clang-diagnostic-error" in text]
    clashing = [file for file in files[1:] if any(text.startswith(file) for text in errors)]
    kept = [text for text in found if not text.startswith(tuple(clashing))]
    return kept + check(clashing, flags) if clashing else kept


def main() -> int:
    units = []
    for flags, files in files_by_flags(Path(sys.argv[1]), sys.argv[2:]).items():
        units += [(files[first:first + FILES_PER_UNIT], flags)
                  for first in range(0, len(files), FILES_PER_UNIT)]
    units.sort(key=lambda unit: -len(unit[0]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = {text for texts in pool.map(lambda unit: check(*unit), units) for text in texts}
    print(*sorted(found), sep="", end="")
    print(f"clang-tidy: {len(found)} findings in {sum(len(unit[0]) for unit in units)} files")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
