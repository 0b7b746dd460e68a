"""Draws the table that the speed benchmark printed, as the chart of docs/performance.md."""

import argparse
import re
from pathlib import Path

_RATIO_COLUMN = re.compile(r"(\d+)T x pyfim")


def main() -> None:
    from matplotlib.figure import Figure

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a file with the output of `bench speed`")
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    lines = [line for line in arguments.table.read_text().splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    cases = [row for row in rows if row[1]]

    figure = Figure(figsize=(7, 1 + 0.22 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for column, name in enumerate(header):
        if match := _RATIO_COLUMN.fullmatch(name):
            ratios = [float(row[column].replace(",", "").replace("-", "nan")) for row in cases]
            label = f"{match[1]} thread{'s' * (match[1] != '1')}"
            axes.plot(ratios, [row[0] for row in cases], "o", label=label)
    ticks = [1, 2, 5, 10, 20, 50]
    axes.set(xscale="log", xlabel="Times as fast as pyfim", ylim=(len(cases), -1))
    axes.set_xticks(ticks, map(str, ticks))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(arguments.picture, dpi=90)
