#!/usr/bin/env python3
"""Times backcast and its peers, and writes benchmark.csv and targets.csv."""

import argparse
import csv
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from cases import SUITES, TARGETS, Work
from measure import Failed, Measurement, measure

RUNS = Path(__file__).resolve().parents[1]
PEERS = ("scipy", "pymor", "hippylib")
COLUMNS = ["name", "tool", "ranks", "unknowns", "seconds", "cpu_seconds", "floor_seconds",
           "peak_mb", "solves", "factorisations", "propagator", "estimated_error", "spectrum_gap",
           "gap_to", "arguments"]


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["headline", "features"],
                        help=f"any of {', '.join(SUITES)}; by default the first two")
    parser.add_argument("--only", default="", help="a regular expression for the names to run")
    parser.add_argument("--repeat", type=int, default=1, help="keep the fastest of so many runs")
    parser.add_argument("--shrink", type=int, default=1, help="divide the meshes' sides by this")
    parser.add_argument("--build", type=Path, default=RUNS.parent / "build")
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"))
    parser.add_argument("--peers", type=Path, help="the folder of scipy_plate.py and its like")
    for peer in PEERS:
        parser.add_argument(f"--{peer}", default="/usr/bin/python3", metavar="PYTHON",
                            help=f"the command that starts a Python that has {peer}")
    arguments = parser.parse_args()
    for suite in set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {suite}")
    return arguments


def command_of(work: Work, arguments: argparse.Namespace, scratch: Path) -> list[str]:
    text = re.sub(r"@(\w+)", r"-options_file {runs}/\1/case.yaml", work.arguments)
    words = [word.format(runs=RUNS, out=scratch) for word in text.split()]
    if work.tool == "library":
        return [str(arguments.build / "library_benchmark"), str(RUNS / "plate"), *words]
    if work.tool == "program":
        launcher = ["mpirun", "-n", str(work.ranks)] if work.ranks > 1 else []
        return [*launcher, str(arguments.build / "backcast"), *words, "-out",
                str(scratch / work.name)]
    return [*shlex.split(getattr(arguments, work.tool)),
            str(arguments.peers / f"{work.tool}_plate.py"), *words,
            "--sensors", str(RUNS / "plate/sensors.csv")]


def fastest_run(work: Work, arguments: argparse.Namespace, scratch: Path) -> Measurement:
    out = scratch / work.name if work.tool == "program" else None
    runs: list[Measurement] = []
    while len(runs) < arguments.repeat and sum(run.seconds for run in runs) < 20:
        shutil.rmtree(scratch / work.name, ignore_errors=True)
        os.sync()
        runs.append(measure(command_of(work, arguments, scratch), out))
    return min(runs, key=lambda run: run.seconds)


def row_of(work: Work, results: dict[str, Measurement]) -> list[object]:
    run = results[work.name]
    report = run.report
    errors = report.get("error_estimates", {})
    error = max(errors.get("mean") or 0, errors.get("std") or 0) or None
    other = results[work.like].spectrum if work.like in results else []
    gap = max((abs(a / b - 1) for a, b in zip(run.spectrum[:50], other)), default=None)
    cells = [work.name, work.tool, work.ranks, report.get("unknowns"), run.seconds,
             run.cpu_seconds, report.get("solver_seconds"), round(run.peak_mb),
             report.get("solves"), report.get("factorisations"), report.get("propagator"), error,
             gap, work.like if other else None, work.arguments]
    return [f"{cell:.3g}" if isinstance(cell, float) else cell for cell in cells]


def write_targets(path: Path, results: dict[str, Measurement]) -> None:
    with open(path, "w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["target", "measured", "bound", "met"])
        for target in TARGETS:
            if not all(name in results for name in target.works):
                continue
            figure = target.figure(*(results[name] for name in target.works))
            met = figure >= target.bound if target.at_least else figure <= target.bound
            bound = f"at {'least' if target.at_least else 'most'} {target.bound:g}"
            table.writerow([target.name, f"{figure:.4g}", bound, met])
            print(f"{target.name:48}{figure:10.4g}  {bound:16}{'' if met else 'MISSED'}")


def main() -> int:
    arguments = read_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    works = [work for suite in arguments.suites for work in SUITES[suite](arguments.shrink)
             if re.search(arguments.only, work.name)
             and (arguments.peers or work.tool not in PEERS)]
    results: dict[str, Measurement] = {}
    failures = 0
    with (open(arguments.out / "benchmark.csv", "w", newline="", buffering=1) as file,
          tempfile.TemporaryDirectory(dir=arguments.out) as scratch):
        table = csv.writer(file, lineterminator="\n")
        table.writerow(COLUMNS)
        for work in works:
            try:
                run = results[work.name] = fastest_run(work, arguments, Path(scratch))
            except Failed as error:
                print(f"{work.name} did not run: {error}", file=sys.stderr)
                failures += work.tool not in PEERS
                continue
            table.writerow(row_of(work, results))
            print(f"{work.name:24}{run.seconds:9.2f} s{run.peak_mb:9.0f} MB", flush=True)
    write_targets(arguments.out / "targets.csv", results)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
