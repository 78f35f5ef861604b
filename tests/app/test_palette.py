"""Text can be read on whatever it stands on, and no two meanings look alike to a colour-blind reader."""

import re
from itertools import combinations

import numpy as np
import pytest

from tests.colours import contrast, distance, rgb
from zonoscope.app.components.assets import asset
from zonoscope.views.tiler import heatmap

MEANINGS = "abstraction", "violation", "safe", "cause"
CLASSES = "class-a", "class-b", "class-c", "class-d"


@pytest.fixture(params=[0, 1], ids=["light", "dark"])
def palette(request):
    *themes, shared = re.findall(r"^html[^{]*{([^}]*)}", asset("theme.css"), re.MULTILINE)
    plain = re.findall(r"--([\w-]+): (#\w+);", themes[request.param] + shared)
    colours = {name: rgb(code) for name, code in plain}
    for name, ink, share in re.findall(r"--([\w-]+): color-mix\(in srgb, var\(--([\w-]+)\) (\d+)%", shared):
        colours[name] = colours["card"] + int(share) / 100 * (colours[ink] - colours["card"])
    return colours


def test_the_measures_agree_with_known_values():
    assert contrast(rgb("#000000"), rgb("#ffffff")) == pytest.approx(21)
    assert contrast(rgb("#767676"), rgb("#ffffff")) == pytest.approx(4.54, abs=0.01)
    assert distance(rgb("#000000"), rgb("#ffffff")) == pytest.approx(100, abs=0.1)
    assert distance(rgb("#d62728"), rgb("#2ca02c")) < 10  # Matplotlib's red and green.


def test_text_has_the_contrast_that_wcag_asks(palette):
    grounds = "card", "page", "hover", *(f"{meaning}-tint" for meaning in MEANINGS)
    pairs = [(ink, ground) for ink in ("ink", "muted", *MEANINGS) for ground in grounds]
    pairs += [(ink, "card") for ink in CLASSES]
    pairs += [("on-fill", "abstraction"), ("on-fill", "violation"), ("shadow", "cause-fill")]
    assert {pair: it for pair in pairs if (it := contrast(*map(palette.get, pair))) < 4.5} == {}


def test_colours_of_different_meanings_stay_apart(palette):
    pairs = [pair for group in (("ink", *MEANINGS), CLASSES) for pair in combinations(group, 2)]
    pairs += [("cause-fill", meaning) for meaning in MEANINGS[:3]]
    assert {pair: it for pair in pairs if (it := distance(*map(palette.get, pair))) < 15} == {}


def test_the_colours_of_tiles_stay_apart(palette):
    fills = np.array([heatmap.GREEN, heatmap.GREY, heatmap.RED])
    seen = fills[:, :3] * fills[:, 3:] + palette["card"] * (1 - fills[:, 3:])
    assert min(distance(*pair) for pair in combinations(seen, 2)) > 15
    below, above = np.split(heatmap.SIGNED_RAMP[::16, :3], 2)
    assert min(distance(one, other) for one in below for other in above) > 15
