"""The tables and the plot of `benchmarks.refinement`, beside the figures of the SURGEON paper."""

from pathlib import Path

from .digit_networks import DEPTHS, WIDTHS

Found = dict[tuple[int, int], list[dict[str, dict]]]
"""By depth and width, for each image, each strategy's row."""

PAPER = {
    3: ((35, 90, 1), (59, 96, 10), (62, 99, 22), (47, 98, 17)),
    5: ((35, 87, 12), (66, 91, 15), (44, 99, 25), (8, 100, 24)),
    7: ((10, 79, 3), (45, 99, 17), (17, 99, 5), (5, 99, 13)),
    9: ((19, 74, 2), (37, 92, 20), (11, 99, 8), (2, 100, 2)),
}
"""By depth, for each width: images raised, images tried, and how many more the remedy β raises."""
LIMITS = (8, 16, 32)
BETAS = ("surgeon", "β = 1", "β = 2", "β = 3")


def raised(images: list[dict], name: str, fixes: int = LIMITS[-1]) -> int:
    return sum(image[name]["verdict"] == "unsat" and image[name]["fixes"] <= fixes for image in images)


def with_room(images: list[dict]) -> int:
    """Those for which no strategy's attack succeeds one step above DeepZ's radius."""
    return sum(all(row.get("verdict") != "sat" for row in image.values()) for image in images)


def _line(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def print_tables(found: Found) -> None:
    everything = [image for images in found.values() for image in images]
    assert all({"sat", "unsat"} - {row.get("verdict") for row in image.values()} for image in everything)
    limits = ", ".join(map(str, LIMITS))
    heads = (
        "Paper",
        "DeepZ's radius",
        "Images",
        "With room",
        *(f"`{name}` at {limits}" for name in ("surgeon", "random", "gradient")),
    )
    _line("Network", *heads, "β = 1, 2, 3", "`auto`")
    _line(*["---"] * (len(heads) + 3))
    paper = {
        (depth, width): cell for depth in DEPTHS for width, cell in zip(WIDTHS, PAPER[depth], strict=True)
    }
    rows = [(f"{depth} × {width}", paper[depth, width], images) for (depth, width), images in found.items()]
    for name, (hits, tried, _), images in [
        *rows,
        ("All", tuple(map(sum, zip(*paper.values(), strict=True))), everything),
    ]:
        counts = [
            [raised(images, each, limit) for limit in LIMITS] for each in ("surgeon", "random", "gradient")
        ]
        counts.append([raised(images, beta) for beta in BETAS[1:]])
        radius = sum(image["deepz"]["radius"] for image in images) / len(images)
        cells = (", ".join(map(str, each)) for each in counts)
        _line(
            name,
            f"{hits / tried:.0%}",
            f"{radius:.3f}",
            len(images),
            with_room(images),
            *cells,
            raised(images, "auto"),
        )


def plot(found: Found, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.1), layout="constrained")
    styles = {
        "auto": ("#009e73", "o"),
        "β = 3": ("#e69f00", "D"),
        "surgeon": ("#d55e00", "s"),
        "gradient": ("#0072b2", "^"),
        "random": ("#56b4e9", "v"),
    }
    panels = figure.subplots(1, len(WIDTHS), sharey=True)
    for column, (axes, width) in enumerate(zip(panels, WIDTHS, strict=True)):
        images = [found[depth, width] for depth in DEPTHS]
        room = [100 * with_room(each) / len(each) for each in images]
        axes.bar(DEPTHS, room, 1.5, color="#e9ebef", label="images with room")
        for shift, (name, (colour, marker)) in enumerate(styles.items(), start=-2):
            shares = [100 * raised(each, name) / len(each) for each in images]
            label = f"surgeon, {name}" if name in BETAS[1:] else name
            axes.plot(
                [depth + 0.12 * shift for depth in DEPTHS],
                shares,
                marker=marker,
                color=colour,
                ms=4,
                lw=1.2,
                label=label,
            )
        published = [100 * PAPER[depth][column][0] / PAPER[depth][column][1] for depth in DEPTHS]
        axes.plot(DEPTHS, published, "k--", lw=1.2, label="the paper's SURGEON")
        axes.set(title=f"{width} neurons a layer", xlabel="hidden layers", xticks=DEPTHS, ylim=(-4, 104))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("images whose radius is raised, %")
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=7,
        frameon=False,
        fontsize=8.5,
    )
    with rc_context({"svg.hashsalt": "zonoscope"}):
        figure.savefig(
            path, dpi=130, metadata={"Software": None} if path.suffix == ".png" else {"Date": None}
        )
