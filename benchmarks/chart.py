"""Draw the README's chart from measured figures: chart.py OUT.png NAME F1 TOKENS_A_SECOND ..."""

import sys

import matplotlib.pyplot as plt


def main(path, *cells):
    figure, axes = plt.subplots(figsize=(6.4, 3.2), layout="constrained")
    for name, score, speed in zip(cells[::3], cells[1::3], cells[2::3], strict=True):
        point = float(speed), float(score)
        axes.plot(*point, "o", color="0.45" if "spaCy" in name else "tab:blue")
        side = {"xytext": (8, -3)} if "spaCy" in name else {"xytext": (-8, -3), "ha": "right"}
        axes.annotate(name, point, textcoords="offset points", **side)
    axes.set(xscale="log", xlabel="Tokens a second, one core", ylabel="F1 on CoNLL-2002 testb")
    axes.margins(0.1, 0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
