"""A problem in the making: the chosen files, and what has been typed into the forms so far."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ....engine.errors import InputError
from ....engine.formats.files import naming, read_bytes, stem
from ....engine.formats.load import load_network, load_property, pose
from ....engine.formats.vnnlib import read_vnnlib
from ....engine.forms.centres import Examples, Units, read_examples
from ....engine.forms.outputs import whole
from ....engine.forms.ranges import ranges_problem
from ....engine.forms.robustness import Robustness
from ....engine.forms.saved import box_form_of
from ....engine.graph.network import Network
from ....engine.graph.pixels import pixel_positions
from ....engine.specs.problem import Problem
from ....engine.traces import network_digest
from ....views.numbers import listed
from ...quotas.turns import reading
from ...session.uploads import Role, Uploads
from ...session.vetting import vetted
from .filling import box_form_fields, default_fields, problem_fields, robustness_fields
from .forms import Source, Typed

OWN = "/"
"""No file's name has this. It starts the keys of the open problem's networks, and is that of its property."""

_REVISIONS = itertools.count()


class Chosen(NamedTuple):
    """A network. `key` is its file's name, or `OWN` and its place among the open problem's."""

    network: Network
    key: str
    name: str
    stale: bool = False
    """Whether other contents have come under its file's name."""

    @property
    def borrowed(self) -> bool:
        return self.key.startswith(OWN)


@dataclass(frozen=True, eq=False)
class Draft:
    base: Problem
    """The problem that was open when the draft was begun."""
    chosen: Mapping[int, Chosen]
    """By their place among the property's networks. There is always a first."""
    source: Source = Source.FILE
    files: Mapping[str, Role] = field(default_factory=dict)
    fields: Mapping[str, str] = field(default_factory=dict)
    """The forms' fields as typed. `property` and `examples` name the chosen files."""
    declared: tuple[str, ...] = ()
    """The chosen property file's names for its networks, if it needs several."""
    unused: bool = False
    """Whether the chosen property file is still waiting for its networks."""
    examples: Examples | None = None
    revision: int = field(default_factory=lambda: next(_REVISIONS))
    """Changes when the app rewrites fields. Until then the page's own text is what counts."""
    fault: str | None = None
    awaited: tuple[str, ...] = ()
    """The networks that were dropped last, which may still lack their side files."""
    cancelled: "Draft | None" = None
    """The draft whose dialog was closed. What was typed in it comes back if its network is chosen again."""

    @property
    def network(self) -> Network:
        return self.chosen[0].network

    @property
    def places(self) -> tuple[str, ...]:
        """What the property calls each network that it needs."""
        several = {Source.FILE: self.declared, Source.AGREEMENT: ("f", "g")}.get(self.source)
        return several or ("the network",)

    @property
    def used(self) -> list[Chosen]:
        """The chosen networks that the property needs. Some may be missing."""
        return [self.chosen[place] for place in range(len(self.places)) if place in self.chosen]

    @property
    def needs_units(self) -> bool:
        return any(".nnet" in each.key.lower() for each in self.used)

    @property
    def forms(self) -> Typed:
        return Typed(self.fields, self.network)

    def networks(self) -> list[Network]:
        """One for each place. Raises InputError, with what to do, if one is missing."""
        if missing := [name for place, name in enumerate(self.places) if place not in self.chosen]:
            subject = self._property_name() if self.source is Source.FILE else "this form"
            raise InputError(
                f"{subject} needs {len(self.places)} networks, {listed(self.places)}. "
                f"Drop or choose a file for {listed(missing)}"
            )
        if stale := [each.key for each in self.used if each.stale]:
            raise InputError(f"{stale[0]} has been replaced by a file that cannot be used: drop it again")
        return [each.network for each in self.used]

    def named(self, role: Role) -> list[str]:
        return [name for name, each in self.files.items() if each is role]

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def typed(self, **fields: str) -> "Draft":
        return replace(self, fields={**self.fields, **fields})

    def read(self, uploads: Uploads, key: str) -> Chosen:
        """A dropped file, in the units that are now chosen, or a network of the open problem."""
        if own := [each for each in own_networks(self.base) if each.key == key]:
            return own[0]
        normalised = self.text("units") == "normalised"
        return Chosen(vetted(lambda: load_network(uploads.path(key), normalised)), key, stem(key))

    def with_networks(self, chosen: Mapping[int, Chosen]) -> "Draft":
        draft, first, before = replace(self, chosen=chosen), chosen[0], self.chosen[0]
        digest = network_digest(first.network)
        if first is before or (not before.borrowed and digest == network_digest(before.network)):
            return draft
        # Nothing that was typed for another network may pass unnoticed into this one's property.
        kept = {key: self.text(key) for key in ("property", "units")}
        fields, examples = default_fields(first.network), None
        if (old := self.cancelled) and network_digest(old.network) == digest:
            fields, examples = dict(old.fields), old.examples
        return replace(draft, fields=fields | kept, examples=examples, revision=next(_REVISIONS))

    def with_dropped(self, uploads: Uploads, names: Sequence[str], waiting: bool) -> "Draft":
        """Dropped networks take the last places, after those that are `waiting` in the open dialog.

        Files that are named after the places, or that are chosen already, keep to those.
        """
        if sorted(map(stem, names)) == sorted(self.places):
            names = sorted(names, key=lambda name: self.places.index(stem(name)))
        new = {name: self.read(uploads, name) for name in names[: len(self.places)]}
        if len(new) < len(self.places) and set(new) <= {each.key for each in self.used}:
            return self.with_networks({place: new.get(it.key, it) for place, it in self.chosen.items()})
        kept = (
            self.used[:1] if self.source is Source.AGREEMENT else [it for it in self.used if not it.borrowed]
        )
        queue = [*(kept if waiting else []), *new.values()]
        return self.with_networks(dict(enumerate(queue[-len(self.places) :])))

    def with_property(self, uploads: Uploads, name: str) -> "Draft":
        """A fault in the file is left for `problem` to name."""
        declared: tuple[str, ...] = ()
        with suppress(InputError):
            if read_bytes(uploads.path(name)).replace(b"\0", b"").count(b"declare-network") > 1:
                declared = vetted(lambda: load_property(uploads.path(name))).networks
        return replace(self.typed(property=name), declared=declared if len(declared) > 1 else ())

    def with_examples(self, uploads: Uploads, name: str) -> "Draft":
        with naming(name), reading():
            examples = read_examples(read_bytes(uploads.path(name)), name, self.network)
        units = Units.PIXELS if pixel_positions(self.network) is None else examples.likely_units()
        draft = replace(self, examples=examples, revision=next(_REVISIONS))
        return draft.typed(examples=name, row="1", label="", values=units)

    def without(self, names: Collection[str]) -> "Draft":
        """Other contents have come under these names, so what was read from them no longer goes by them."""
        stale = {key: "" for key in ("property", "examples") if self.text(key) in names}
        return replace(
            self.typed(**stale),
            chosen={k: it._replace(stale=True) if it.key in names else it for k, it in self.chosen.items()},
            files={name: role for name, role in self.files.items() if name not in names},
            examples=None if "examples" in stale else self.examples,
        )

    def rescaled(self, uploads: Uploads) -> "Draft":
        """With the chosen .nnet files read in the units that are now chosen."""
        return replace(self, chosen={place: self.read(uploads, it.key) for place, it in self.chosen.items()})

    def closed(self, fresh: "Draft") -> "Draft":
        """What is left once its dialog has closed. `fresh` is a draft of the open problem.

        The dropped files stay on offer, but none is chosen, so none is paired with a later one unasked.
        """
        if self.chosen[0].key != fresh.chosen[0].key:
            return replace(fresh, files=self.files, cancelled=replace(self, cancelled=None))
        draft = replace(
            self, chosen=fresh.chosen, declared=fresh.declared, unused=False, awaited=(), fault=None
        )
        return draft.typed(property=fresh.text("property"))

    def problem(self, uploads: Uploads) -> Problem:
        return vetted(lambda: self._problem(uploads))

    def _problem(self, uploads: Uploads) -> Problem:
        networks, forms, title = self.networks(), self.forms, ", ".join(each.name for each in self.used)
        if self.source is Source.FILE:
            return self._stated(uploads, networks, title)
        if self.source is Source.ROBUSTNESS:
            around = stem(self.text("examples"))
            around += f", row {self.text('row')}" if self.examples and len(self.examples.values) > 1 else ""
            form = forms.robustness(self.examples)
            return form.problem(self.network, title + (f" · {around}" if around else ""))
        if self.source is Source.CONDITIONS:
            return ranges_problem(self.network, forms.box(), forms.conditions(), f"{title} · ranges")
        return forms.box_form(self.source, networks).problem(networks, f"{title} · {self.source}")

    def _stated(self, uploads: Uploads, networks: Sequence[Network], title: str) -> Problem:
        key, name, statement = self.text("property"), self._property_name(), self.base.property.statement
        if key == OWN and statement:
            property = read_vnnlib(statement.text)
        elif key in self.files:
            property = load_property(uploads.path(key))
        else:
            raise InputError("drop a VNN-LIB file, or make the property with one of the forms")
        try:
            short = (name if key == OWN else stem(name)).removeprefix(f"{title}-")
            return pose(networks, property, f"{title} · {short}")
        except InputError as error:
            raise InputError(f"{name} does not fit {title}: {error}") from None

    def _property_name(self) -> str:
        key = self.text("property")
        return (self.base.name.partition(" · ")[2] or "the property") if key == OWN else key


def own_networks(problem: Problem) -> list[Chosen]:
    """A problem's title starts with the names of its networks."""
    title, networks = problem.name.partition(" · ")[0], problem.networks
    names = title.split(", ") if len(networks) > 1 else [title]
    if len(names) != len(networks):
        names = [f"network {place + 1}" for place in range(len(networks))]
    return [Chosen(whole(network), f"{OWN}{place}", names[place]) for place, network in enumerate(networks)]


def draft_of(problem: Problem, robustness: Robustness | None) -> Draft:
    """A draft on the open problem's networks, whose forms start from its property where they can.

    Its source is the one with which to change that property.
    """
    chosen = dict(enumerate(own_networks(problem)))
    fields = default_fields(chosen[0].network) | problem_fields(problem)
    draft = Draft(problem, chosen, Source.CONDITIONS, fields=fields)
    if robustness:
        draft = replace(draft, source=Source.ROBUSTNESS, examples=Examples.single(robustness.centre))
        return draft.typed(**robustness_fields(robustness))
    if form := box_form_of(problem):
        return replace(draft.typed(**box_form_fields(form)), source=Source(form.kind))
    if len(chosen) > 1 and problem.property.statement:
        return replace(draft.typed(property=OWN), source=Source.FILE, declared=problem.property.networks)
    return draft
