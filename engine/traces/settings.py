"""Options, authors and endings, to and from JSON. Their constructors check the ranges."""

import math

from ..domains.domain import Domain
from ..proofs.settings import Author, Search
from ..proofs.snapshot import Verdict
from ..search.options import DOMAINS, Options, Tactic
from .fields import Fields, damaged
from .saved import Ending

Json = dict[str, object]

_LONGEST_NAME = 300


def tactic_json(tactic: Tactic) -> Json:
    return {"strategy": tactic.strategy, "k": int(tactic.k), "beta": int(tactic.beta)}


def read_tactic(fields: Fields) -> Tactic:
    """Any name but a shipped strategy's comes back as a name without code."""
    return Tactic.of(Author(read_name(fields, "strategy"), fields.get("k", int), fields.get("beta", int)))


def read_name(fields: Fields, key: str) -> str:
    """The name of a strategy or a domain. It is only ever shown and compared."""
    if not (name := fields.text(key)).isprintable() or not 0 < len(name) <= _LONGEST_NAME:
        raise damaged(f"its {key} is {name[:40]!r}: expected a line of 1 to {_LONGEST_NAME} characters")
    return name


def search_json(search: Search) -> Json:
    counts = {"seed": int(search.seed), "starts": int(search.starts), "steps": int(search.steps)}
    return {**counts, "step_size": float(search.step_size)}


def read_search(fields: Fields) -> Search:
    seed, starts, steps = (fields.get(key, int) for key in ("seed", "starts", "steps"))
    return Search(seed, starts, steps, fields.get("step_size", float))


def author_json(author: Author) -> Json:
    return {**tactic_json(Tactic.of(author)), "by_hand": bool(author.by_hand)}


def read_author(fields: Fields) -> Author:
    return read_tactic(fields).author(fields.get("by_hand", bool))


def options_json(options: Options) -> Json:
    return {
        "tactic": tactic_json(options.tactic),
        "search": search_json(options.search),
        "max_fixes": _limit_json(options.max_fixes, int),
        "timeout": _limit_json(options.timeout, float),
        "memory": _limit_json(options.memory, int),
    }


def _limit_json(limit: float | None, kind: type[int] | type[float]) -> float | None:
    return None if limit is None or limit == math.inf else kind(limit)


def read_options(fields: Fields, domain: Domain) -> Options:
    return Options(
        read_tactic(fields.object("tactic")),
        read_search(fields.object("search")),
        fields.get("max_fixes", int) if fields.has("max_fixes") else None,
        fields.get("timeout", float) if fields.has("timeout") else None,
        fields.get("memory", int) if fields.has("memory") else None,
        domain.name if domain.name in DOMAINS else domain,
    )


def ending_json(ending: Ending) -> Json:
    return {"result": ending.verdict.value, "reason": ending.reason, "seconds": ending.seconds}


def read_ending(fields: Fields, of_tree: Verdict) -> Ending:
    """An ending has its tree's verdict, except that an open tree may have run out of time."""
    result, seconds = fields.text("result"), fields.get("seconds", float)
    if result != of_tree and (result, of_tree) != (Verdict.TIMEOUT, Verdict.UNKNOWN):
        raise damaged(f"it records the result {result[:20]!r}, but its tree gives {of_tree}")
    if seconds < 0:
        raise damaged(f"its run took {seconds:g} seconds")
    return Ending(Verdict(result), fields.text("reason"), seconds)
