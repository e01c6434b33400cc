#!/usr/bin/python3
"""A strong or weak scaling study: writes scaling.csv and scaling.svg.

Everything after -- goes to backcast. In a weak study, -box is the mesh for one rank.
"""

import argparse
import csv
import json
import math
import re
import shlex
import subprocess
from pathlib import Path
from statistics import linear_regression

from matplotlib.figure import Figure

Row = dict[str, float]
COUNTS = ["rank_mb", "messages", "message_mb", "reductions", "iterations"]
LOG_LINES = {"messages": ("MPI Msg Count", 1), "message_mb": (r"MPI Msg Len \(bytes\)", 1e-6),
             "reductions": ("MPI Reductions", 1)}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["strong", "weak"])
    parser.add_argument("--ranks", default="1,2", help="the rank counts, such as 1,2,4,8")
    parser.add_argument("--launcher", default="mpirun -n", help="a rank count is appended to it")
    parser.add_argument("--program", default=str(Path(__file__).parents[2] / "build/backcast"))
    parser.add_argument("--project", type=int, metavar="RANKS",
                        help="add a row for so many ranks, from lines through the last three")
    parser.add_argument("--out", type=Path, default=Path("out/scaling"))
    parser.add_argument("command", nargs="+", help="backcast's command and options")
    arguments = parser.parse_args()
    arguments.ranks = [int(count) for count in arguments.ranks.split(",")]
    if arguments.kind == "weak" and "-box" not in arguments.command[:-1]:
        parser.error("a weak study needs -box, the mesh for one rank")
    if arguments.project and (arguments.kind != "weak" or len(set(arguments.ranks)) < 3):
        parser.error("--project needs a weak study with three rank counts")
    return arguments


def widened(command: list[str], ranks: int) -> list[str]:
    """The command with `ranks` times the cells in its box."""
    at = command.index("-box") + 1
    sides = [int(side) for side in command[at].split(",")]
    box = ",".join(str(round(side * ranks ** (1 / len(sides)))) for side in sides)
    return [*command[:at], box, *command[at + 1:]]


def run(arguments: argparse.Namespace, ranks: int) -> Row:
    """Counts are those of the busiest rank."""
    folder = arguments.out / str(ranks)
    log = arguments.out / f"{ranks}.log"
    command = widened(arguments.command, ranks) if arguments.kind == "weak" else arguments.command
    status = subprocess.run([*shlex.split(arguments.launcher), str(ranks), arguments.program,
                             *command, "-out", str(folder), "-log_view", f":{log}"],
                            stdout=subprocess.DEVNULL, check=False).returncode
    if status != 0:
        raise SystemExit(f"the run on {ranks} ranks ended with status {status}")
    summary = json.loads((folder / "summary.json").read_text())
    memory = summary["peak_memory_bytes"]
    row = {"ranks": ranks, "unknowns": summary["unknowns"], "solves": summary["solves"],
           "iterations": summary["iterations"], "rank_mb": memory["largest_process"] / 1e6,
           "memory_balance": memory["largest_process"] * ranks / memory["total"],
           "row_balance": summary.get("row_balance", 1)}
    for name, (label, unit) in LOG_LINES.items():
        row[name] = unit * float(re.findall(rf"^{label}:\s+(\S+)", log.read_text(), re.M)[0])
    return row | {f"{phase}_s": seconds for phase, seconds in summary["seconds"].items()}


def projected(rows: list[Row], ranks: int) -> Row:
    """The interface between the ranks grows with their number, and so do these counts."""
    result: Row = {"ranks": ranks}
    for name in ["unknowns", *COUNTS]:
        slope, intercept = linear_regression([row["ranks"] for row in rows[-3:]],
                                             [row[name] for row in rows[-3:]])
        result[name] = max(intercept + slope * ranks, rows[-1][name])
    return result


def plot(rows: list[Row], kind: str, path: Path) -> None:
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    ranks = [row["ranks"] for row in rows]
    for name in [name for name in rows[0] if name.endswith("_s")]:
        if any(row.get(name, 0) > 0.02 * row["total_s"] for row in rows):
            axes.loglog(ranks, [row.get(name, math.nan) for row in rows], "o-", label=name[:-2])
    ideal = [rows[0]["total_s"] * (ranks[0] / n if kind == "strong" else 1) for n in ranks]
    axes.loglog(ranks, ideal, "k--", label="ideal")
    axes.set(xlabel="ranks", ylabel="seconds", title=f"{kind.capitalize()} scaling by phase")
    axes.set_xticks(ranks, [f"{count:.0f}" for count in ranks])
    axes.set_xticks([], minor=True)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(path)


def main() -> None:
    arguments = read_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    rows = [run(arguments, ranks) for ranks in arguments.ranks]
    for row in rows:
        shared = row["ranks"] / rows[0]["ranks"] if arguments.kind == "strong" else 1
        row["efficiency"] = rows[0]["total_s"] / row["total_s"] / shared
    labelled = [("measured", row) for row in rows]
    if arguments.project:
        labelled.append(("projection", projected(rows, arguments.project)))
    with open(arguments.out / "scaling.csv", "w", newline="") as file:
        table = csv.DictWriter(file, ["source", *{name: 0 for row in rows for name in row}],
                               lineterminator="\n")
        table.writeheader()
        table.writerows({"source": source, **row} for source, row in labelled)
    shown = ["ranks", "unknowns", "total_s", "efficiency", "row_balance", "memory_balance", *COUNTS]
    print(f"{'':10}", *(f"{name:>14}" for name in shown))
    for source, row in labelled:
        cells = (f"{row[name]:14.4g}" if name in row else " " * 14 for name in shown)
        print(f"{source:10}", *cells)
    plot(rows, arguments.kind, arguments.out / "scaling.svg")


if __name__ == "__main__":
    main()
