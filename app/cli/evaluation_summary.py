"""An evaluation as a table and a few sentences, or as JSON."""

from pathlib import Path

from ...engine.evaluation.record import Evaluation
from .console import say, say_json, say_table


def evaluation_facts(evaluation: Evaluation) -> dict[str, object]:
    """`correct` and `radii` are of the last network and method, and `results` has them for each."""

    def counts(network: str | int, method: int) -> dict[str, object]:
        rows = zip(
            evaluation.radii, *(each.tolist() for each in evaluation.counts(network, method)), strict=True
        )
        radii = [dict(zip(("radius", "verified", "unknown", "falsified"), row, strict=True)) for row in rows]
        return {"correct": int(evaluation.correct(network).sum()), "radii": radii}

    results = [
        {"network": network, "method": method.name, **counts(network, k)}
        for network in evaluation.networks
        for k, method in enumerate(evaluation.methods)
    ]
    told = {"finished": evaluation.finished, "seconds": round(evaluation.seconds, 6), "results": results}
    return {"inputs": len(evaluation.data), **counts(-1, -1), **told}


def print_evaluation(evaluation: Evaluation, as_json: bool, file: Path | None, brief: bool = False) -> None:
    """`file` is where it is saved. If `brief`, nothing is diagnosed."""
    if as_json:
        say_json(evaluation_facts(evaluation))
        return
    say_table(evaluation.summary().text())
    if not brief:
        from ..export.experiments import findings

        for sentence in findings(evaluation):
            say(sentence)
    if file:
        say(f"to see the curves, and debug any input: zonoscope {file}")
    else:
        say("to see the curves and debug any input, add --out NAME.zeval, and open that file with zonoscope")
