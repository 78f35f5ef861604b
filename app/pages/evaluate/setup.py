"""What the Evaluate page's next run is of: its networks, its inputs, and the form as it was typed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ....engine.errors import InputError
from ....engine.evaluation.data_files import read_data_set
from ....engine.evaluation.data_set import DataSet, Reading
from ....engine.evaluation.methods import SECONDS, bounds_alone, methods_of
from ....engine.evaluation.record import Evaluation
from ....engine.forms.robustness import Preparation
from ....engine.graph.network import Network
from ....engine.search.options import Options
from ....sample_models import evaluation as sample
from ....views.numbers import pixel_amount
from ...quotas.turns import run_megabytes
from ...session.fields import radii_in, real_number, real_numbers, whole_number
from ...session.history import new_work

_USUAL = {"radii": "0.01, 0.02, 0.04", "seconds": f"{SECONDS:g}", "first": "100", "norm": "inf"}


@dataclass(frozen=True)
class Setup:
    networks: Mapping[str, Network] = field(default_factory=dict)
    inputs: DataSet | Path | None = None
    """A file is read at each run, as the form says."""
    labels: Path | None = None
    fields: Mapping[str, str] = field(default_factory=lambda: _USUAL)
    revision: str = field(default_factory=new_work)
    """Changes when the form is filled in for the person."""

    @staticmethod
    def of(evaluation: Evaluation) -> "Setup":
        seconds = evaluation.methods[-1].limits[0]
        fields = {
            "radii": ", ".join(map(pixel_amount, evaluation.radii)),
            "seconds": f"{seconds:g}" if seconds else "",
        }
        fields |= {"domains": "on"} if len({each.domain for each in evaluation.methods}) > 1 else {}
        networks = {name: found.network for name, found in evaluation.findings.items()}
        return Setup(networks, evaluation.data, None, _USUAL | fields)

    @staticmethod
    def sample() -> "Setup":
        fields = {"radii": ", ".join(map(str, sample.RADII)), "seconds": str(sample.SECONDS)}
        return Setup(sample.sample_networks(), sample.sample_inputs(), None, _USUAL | fields)

    @property
    def lacking(self) -> str | None:
        return "a network" if not self.networks else "the inputs" if self.inputs is None else None

    def edited(self, form: Mapping[str, str]) -> "Setup":
        """A box that is not ticked is not sent, and nor are fields that the form does not show."""
        return replace(self, fields={**{k: v for k, v in self.fields.items() if k != "domains"}, **form})

    def blank(self) -> tuple[Evaluation, list[Options]]:
        """With the options of each of its methods."""
        if self.lacking or self.inputs is None:
            raise InputError(f"drop {self.lacking} on the page first")
        radii, seconds = radii_in(self._text("radii"), "a radius"), self._text("seconds")
        auto = Options(
            timeout=real_number(seconds, "the time limit") if seconds else None, memory=run_megabytes()
        )
        methods = methods_of([*(bounds_alone(auto) if "domains" in self.fields else ()), auto])
        data = self.inputs
        if isinstance(data, Path):
            data = read_data_set(data, self.labels, next(iter(self.networks.values())), self._reading())
        return Evaluation.blank(self.networks, data, radii, list(methods)), list(methods.values())

    def _text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def _reading(self) -> Reading:
        clip = radii_in(self._text("clip"), "an end of the range") if self._text("clip") else None
        if clip and len(clip) != 2:
            raise InputError("the range to clip to has two ends, such as 0, 1")
        mean = real_numbers(self._text("mean") or "0", "the mean")
        deviation = real_numbers(self._text("deviation") or "1", "the deviation")
        first = (
            whole_number(self._text("first"), "the number of inputs", 1, 10**9)
            if self._text("first")
            else None
        )
        norm = {"2": 2, "1": 1}.get(self._text("norm"), math.inf)
        return Reading(Preparation(mean, deviation, (clip[0], clip[1]) if clip else None), norm, first)
