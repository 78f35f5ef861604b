"""What `radius` prints: a row for each input and notes on standard error, or one JSON object."""

from collections.abc import Sequence
from dataclasses import asdict

from ...engine.forms.radius import Radii
from ...views.names import short_name
from .advice import past_limit
from .console import complain, say, say_json


class RadiusReport:
    def __init__(self, strategy: str, domain: str, norm: str, step: float, as_json: bool) -> None:
        self._strategy, self._step, self._as_json = strategy, step, as_json
        self._domain, self._norm = domain, norm
        self._remarks: Sequence[str] = ()
        self._found: list[Radii] = []

    def begin(self, file: str, remarks: Sequence[str]) -> None:
        """`remarks` say what was assumed in reading the file."""
        self._remarks = remarks
        if not self._as_json:
            if remarks:
                complain(f"{file}: {' '.join(remarks)}")
            _say_cells("input", "class", short_name(self._domain)[:11], "verified", "attacked", "seconds")

    def add(self, radii: Radii) -> None:
        if not self._as_json:
            ends = radii.deepz, radii.verified, radii.attacked
            shown = ("none" if at is None else f"{at:.6g}" for at in ends)
            _say_cells(str(len(self._found)), str(radii.label), *shown, f"{radii.seconds:.2f}")
        self._found.append(radii)

    def finish(self, inputs: int, time_limit: str) -> None:
        """The end of a search that was not interrupted. `time_limit` names the option that bounds it."""
        limits = [radii.limit for radii in self._found if radii.limit]
        if len(self._found) < inputs:
            reason = f"the time limit was reached after {len(self._found):,} of the {inputs:,} inputs"
            self.end(reason, past_limit("total_timeout"))
        elif limits:
            reason = f"a limit left radii open for {len(limits):,} of the {inputs:,} inputs"
            self.end(reason, past_limit(time_limit if "timeout" in limits else limits[0]))
        else:
            self.end(None, None)

    def end(self, reason: str | None, advice: str | None) -> None:
        """`reason` says why the search is not whole, if it is not."""
        if self._as_json:
            facts = {
                "strategy": self._strategy,
                "domain": self._domain,
                "norm": self._norm,
                "step": self._step,
                "inputs": list(map(asdict, self._found)),
            }
            say_json({**facts, "remarks": self._remarks, "reason": reason, "advice": advice})
        elif reason:
            complain(f"{reason}. To go on, {advice}" if advice else reason)


def _say_cells(*cells: str) -> None:
    say("".join(f"{cell:<12}" for cell in cells))
