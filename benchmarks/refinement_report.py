"""The tables and the plot of `benchmarks.refinement`, beside the figures of the SURGEON paper."""

from pathlib import Path
from statistics import fmean

from .digit_networks import DEPTHS, WIDTHS

STEP = 0.001
STRATEGIES = ("random", "gradient", "surgeon", "auto")
VARIANTS = {
    "As it is": (True, True),
    "Splits only fix phases": (True, False),
    "No weight decay": (False, True),
    "Both": (False, False),
}
"""Whether the networks are trained with weight decay, and whether a split is a constraint."""
PAPER = {
    3: ((35, 90), (59, 96), (62, 99), (47, 98)),
    5: ((35, 87), (66, 91), (44, 99), (8, 100)),
    7: ((10, 79), (45, 99), (17, 99), (5, 99)),
    9: ((19, 74), (37, 92), (11, 99), (2, 100)),
}
"""By depth, for each width: the images whose radius is raised, and those tried."""


def _line(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def _head(*cells: str) -> None:
    _line(*cells)
    _line(*["---"] * len(cells))


def _own(rows: list[dict], run: str, depths: tuple[int, ...], widths: tuple[int, ...]) -> list[dict]:
    return [row for row in rows if row["run"] == run and row["depth"] in depths and row["width"] in widths]


def _paper(depths: tuple[int, ...], widths: tuple[int, ...]) -> str:
    cells = [PAPER[depth][WIDTHS.index(width)] for depth in depths for width in widths]
    return f"{sum(raised for raised, _ in cells) / sum(tried for _, tried in cells):.0%}"


def _attacked(rows: list[dict], *shapes: tuple[int, ...]) -> list[int]:
    """For each image, the least radius in steps at which any run found a counterexample."""
    least = [row["attacked"] for row in _own(rows, "deepz", *shapes)]
    for strategy in STRATEGIES:
        pairs = zip(least, _own(rows, strategy, *shapes), strict=True)
        least = [min(known, row["steps"] + 1) if row["next"] == "sat" else known for known, row in pairs]
    return least


def print_radii(rows: list[dict]) -> None:
    _head("Network", "DeepZ", *(f"`{name}`" for name in STRATEGIES), "Attacked", "`surgeon` raises", "Paper")
    shapes = [(f"{depth} × {width}", (depth,), (width,)) for width in WIDTHS for depth in DEPTHS]
    for name, *shape in [*shapes, ("All", DEPTHS, WIDTHS)]:
        steps = {run: [row["steps"] for row in _own(rows, run, *shape)] for run in ("deepz", *STRATEGIES)}
        attacked = _attacked(rows, *shape)
        assert all(a < b for own in steps.values() for a, b in zip(own, attacked, strict=True))
        raised = sum(a < b for a, b in zip(steps["deepz"], steps["surgeon"], strict=True))
        means = (f"{fmean(each):.1f}" for each in (*steps.values(), attacked))
        _line(name, *means, f"{raised} of {len(attacked)}", _paper(*shape))


def print_ablation(rows: list[dict]) -> None:
    columns = [*((width,) for width in WIDTHS), WIDTHS]
    _head("Set-up", "DeepZ's radius", *(f"Width {width}" for width in WIDTHS), "All")
    for name in VARIANTS:
        shares = (fmean(row["next"] == "unsat" for row in _own(rows, name, DEPTHS, each)) for each in columns)
        radius = fmean(row["steps"] for row in _own(rows, name, DEPTHS, WIDTHS))
        _line(name, f"{radius:.1f}", *(f"{share:.0%}" for share in shares))
    _line("The paper", "", *(_paper(DEPTHS, each) for each in columns))


def plot(rows: list[dict], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.1), layout="constrained")
    styles = {
        "auto": ("#009e73", "o"),
        "surgeon": ("#d55e00", "s"),
        "gradient": ("#0072b2", "^"),
        "random": ("#56b4e9", "v"),
        "deepz": ("#000000", "."),
    }
    panels = figure.subplots(1, len(WIDTHS), sharey=True)
    for axes, width in zip(panels, WIDTHS, strict=True):
        attacked = [STEP * fmean(_attacked(rows, (depth,), (width,))) for depth in DEPTHS]
        axes.bar(DEPTHS, attacked, 1.5, color="#e9ebef", label="up to the first attack")
        for name, (colour, marker) in styles.items():
            means = [STEP * fmean(row["steps"] for row in _own(rows, name, (d,), (width,))) for d in DEPTHS]
            axes.plot(DEPTHS, means, marker=marker, color=colour, ms=4, lw=1.2, label=name)
        axes.set(title=f"{width} neurons a layer", xlabel="hidden layers", xticks=DEPTHS)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("mean verified radius")
    keys = panels[0].get_legend_handles_labels()
    figure.legend(*keys, loc="outside lower center", ncols=6, frameon=False, fontsize=8.5)
    with rc_context({"svg.hashsalt": "zonoscope"}):
        figure.savefig(
            path, dpi=130, metadata={"Software": None} if path.suffix == ".png" else {"Date": None}
        )
