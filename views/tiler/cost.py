"""What a refinement will cost, in words."""

import htpy as h

from ...engine.tiler.forecast import Forecast
from ..numbers import count
from .sweep import Trial

_HINT = (
    "Estimated by refining a few tiles, and timing them on this machine. "
    "The count includes the tiles that are bounded and then split."
)


def cost(forecast: Forecast | None, earlier: Trial | None) -> h.Element:
    """`forecast` is None while it is worked out. `earlier` is any run that this one would go on from."""
    if earlier and earlier.progress is None:
        return h.span(".muted")["already computed"]
    if forecast is None:
        return h.span(".muted")["estimating its cost…"]
    tiles, seconds = forecast.bounded - (earlier.bounded if earlier else 0), forecast.seconds
    if tiles <= 0:
        return h.span(".muted", title=_HINT)["already past its estimate"]
    about = count(int(float(f"{tiles:.2g}")), "more tile" if earlier else "tile")
    words = f"about {about} in {_duration(seconds * tiles / forecast.bounded)}"
    return h.span(".muted", title=_HINT)[words, ", to the limit on tiles" * forecast.limited]


def _duration(seconds: float) -> str:
    amount, unit = (seconds, "s") if seconds < 100 else (seconds / 60, "min")
    if amount >= 100:
        amount, unit = amount / 60, "h"
    return f"{max(round(amount), 1):,} {unit}"
