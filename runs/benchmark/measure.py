"""Runs one process and collects what it cost."""

import csv
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ONE_THREAD = {name: "1" for name in ("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS")}


@dataclass
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    report: dict[str, Any]
    spectrum: list[float] = field(default_factory=list)


class Failed(Exception):
    """The process ended with an error."""


def measure(command: list[str], out: Path | None = None) -> Measurement:
    """The report is summary.json in the folder `out`, or else the last line printed."""
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=printed, stderr=errors,
                                   env=os.environ | ONE_THREAD)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            raise Failed(f"{' '.join(command)}\n{errors.read()[-2000:]}")
        text = (out / "summary.json").read_text() if out else printed.readlines()[-1]
    report = json.loads(text)
    peak = report["peak_memory_bytes"]["total"] if out else 1024 * usage.ru_maxrss
    spectrum = report.get("tau") or report.get("singular_values") or []
    if out and (out / "spectrum.csv").exists():
        with open(out / "spectrum.csv") as table:
            spectrum = [float(row["value"]) for row in csv.DictReader(table)]
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, peak / 1e6, report, spectrum)
