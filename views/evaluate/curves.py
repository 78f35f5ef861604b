"""Accuracy against the radius. The true robust accuracy lies in the band between the two curves."""

import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.domains.forms import Array
from ...engine.evaluation.record import Evaluation
from ...engine.forms.robustness import NORMS
from ..compare.series import series_ink
from ..drawing import Area, Dots, Drawing, Ink, Line


def curves(evaluation: Evaluation, method: int, marked: float | None = None) -> Drawing:
    """One network is drawn with every method, and several with one. `marked` is a radius to point out."""
    last = evaluation.radii[-1] or 1.0
    across = f"radius ({NORMS[evaluation.data.norm]})"
    drawing = Drawing(Frame(-0.02 * last, 1.03 * last, -3, 103), across, "accuracy (%)")
    if marked is not None:
        drawing.add(Line(np.array([[marked, -3], [marked, 103]]), Ink.MUTED, 1))
    if len(evaluation.networks) == 1:
        _one_network(drawing, evaluation, method)
    else:
        _several_networks(drawing, evaluation, method)
    return drawing


def _one_network(drawing: Drawing, evaluation: Evaluation, method: int) -> None:
    certified, attacked = _points(evaluation, 0, method)
    drawing.add(Line(attacked, Ink.VIOLATION, 2, dashed=True), "under attack")
    drawing.add(_band(certified, attacked, Ink.CAUSE), "undecided")
    drawing.add(Line(certified, Ink.SAFE, 2.5), f"certified by {evaluation.methods[method].name}")
    others = [k for k in range(len(evaluation.methods)) if k != method]
    for place, other in enumerate(others):
        points, ink = _points(evaluation, 0, other)[0], series_ink(place)
        drawing.add(Line(points, ink, 1.4, dashed=place >= 4), f"by {evaluation.methods[other].name}")
    drawing.add(Dots(attacked, Ink.VIOLATION, 7, "ring"))
    drawing.add(Dots(certified, Ink.SAFE, 5))


def _several_networks(drawing: Drawing, evaluation: Evaluation, method: int) -> None:
    for place, name in enumerate(evaluation.networks):
        (certified, attacked), ink = _points(evaluation, place, method), series_ink(place)
        drawing.add(_band(certified, attacked, ink))
        drawing.add(Line(certified, ink, 2.5), f"{name}, certified")
        drawing.add(Line(attacked, ink, 1.5, dashed=True), f"{name}, under attack")
        drawing.add(Dots(attacked, ink, 7, "ring"))
        drawing.add(Dots(certified, ink, 5))


def _points(evaluation: Evaluation, network: int, method: int) -> tuple[Array, Array]:
    """The certified and the attacked curve. Unless radius 0 was tried, both start at the clean accuracy."""
    counts, correct = evaluation.counts(network, method), evaluation.correct(network).sum()
    start = int(evaluation.radii[0] == 0)
    certified, attacked = (
        np.column_stack([[0, *evaluation.radii], 100 * np.r_[correct, each] / len(evaluation.data)])[start:]
        for each in (counts.verified, correct - counts.falsified)
    )
    return certified, attacked


def _band(certified: Array, attacked: Array, ink: Ink) -> Area:
    return Area((np.vstack([certified, attacked[::-1]]),), ink, 0.2)
