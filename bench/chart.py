"""Draw enzpy's speed over JAX's, from what `python -m bench --json` wrote."""

import argparse
import json
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

PANELS = {"loops": "Loop programs", "arrays": "NumPy programs"}


def draw(results: Path, picture: Path) -> None:
    found = json.loads(results.read_text(encoding="utf-8"))
    figure = Figure(figsize=(8, 2.8), layout="constrained")
    for axes, section in zip(figure.subplots(1, len(PANELS), sharex=True), PANELS, strict=True):
        *rows, mean = next(iter(found[section]["tables"].values()))
        speeds = sorted((row["JAX/enzpy"], row["workload"]) for row in rows)
        bars = axes.barh([name for _, name in speeds], [speed for speed, _ in speeds], color="#27a")
        axes.bar_label(bars, fmt="%.1f", padding=2)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_title(f"{PANELS[section]}: mean {mean['JAX/enzpy']:.1f}")
        axes.set_xlabel("times the speed of jitted JAX")
        axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "enzpy"}):
        figure.savefig(picture, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.chart", description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path, help="an SVG file")
    draw(**vars(parser.parse_args()))
