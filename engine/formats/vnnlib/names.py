"""Short names for the compiled inputs and outputs, such as "f: y₀", "x₀·y₀" and "‖x − c‖²"."""

from collections import Counter
from fractions import Fraction

from ...specs.composition import Composition
from ...specs.terms import Affine, Kind, Variable
from .balls import distance_in
from .variables import Variables

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MOST_SHOWN, _LONGEST = 3, 48


class Names:
    """A network with one input and one output has x and y. Other tensors go by their declared names."""

    def __init__(self, variables: Variables, composition: Composition) -> None:
        self._composition, parts = composition, composition.parts
        self._declared: tuple[list[str], ...] = [], []
        for number, part in enumerate(parts):
            tensors = variables.networks[number].tensors if variables.networks else ()
            lead = f"{part.name}: " if len(parts) > 1 else ""
            for kind, size in ((Kind.INPUT, part.inputs), (Kind.OUTPUT, part.outputs)):
                names = self._declared[kind]
                if sum((each.role == "input") == (kind is Kind.INPUT) for each in tensors) > 1:
                    names += [variables.name(Variable(kind, len(names) + k)) for k in range(size)]
                else:
                    names += [f"{lead}{'xy'[kind]}{str(k).translate(_SUBSCRIPTS)}" for k in range(size)]
        self.inputs = self._inputs()
        defined = composition.inputs.defined.items()
        self._defined = {each.key: self._declared[Kind.INPUT][k] for k, each in defined if not each.alone}
        self.outputs = (*self._declared[Kind.OUTPUT], *map(self._extra, composition.extras))

    def _inputs(self) -> tuple[str, ...]:
        """An input that every network reads in the same place loses its network's name."""
        declared, inputs, parts = (
            self._declared[Kind.INPUT],
            self._composition.inputs,
            self._composition.parts,
        )
        bare = [name.rpartition(": ")[2] for name in declared]
        copies = Counter(
            copied.element
            for element, definition in inputs.defined.items()
            if (copied := definition.alone) and bare[element] == bare[inputs.own[copied.element]]
        )
        names = [(bare if copies[k] == len(parts) - 1 else declared)[own] for k, own in enumerate(inputs.own)]
        return tuple(
            f"{n} − {names[inputs.bases[k]]}" if k in inputs.bases else n for k, n in enumerate(names)
        )

    def _extra(self, extra: Affine) -> str:
        size, inputs = len(extra.coefficients), self._composition.inputs
        distance = distance_in(extra, self._composition.terms)
        if distance is None or size == 1 or size < min(len(inputs.own), _MOST_SHOWN + 1):
            return self._defined.get(extra.key) or self._sum(extra)
        offsets = distance.centre.keys() == inputs.bases.keys()
        vector = ("x' − x" if offsets else "x") + " − c" * any(distance.centre.values())
        weighted = "" if set(extra.coefficients.values()) == {1} else "weighted "
        some = "" if offsets or size == len(inputs.own) else f" of {size:,} inputs"
        return f"{weighted}‖{vector}‖{'₁' if distance.norm == 1 else '²'}{some}"

    def _sum(self, affine: Affine) -> str:
        items = sorted(affine.coefficients.items())
        texts = [(value, self._summand(each, abs(value))) for each, value in items[:_MOST_SHOWN]]
        if len(items) > _MOST_SHOWN:
            texts.append((Fraction(1), "…"))
        elif affine.constant:
            texts.append((affine.constant, f"{float(abs(affine.constant)):.4g}"))
        text = " ".join(f"{'−' if value < 0 else '+'} {own}" for value, own in texts)
        text = text[2:] if text[0] == "+" else f"−{text[2:]}"
        return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"

    def _summand(self, variable: Variable, size: Fraction) -> str:
        return (
            self._variable(variable)
            if size == 1
            else f"{float(size):.4g}·{self._factor(Affine.of(variable))}"
        )

    def _factor(self, affine: Affine) -> str:
        text = self._sum(affine)
        return (
            f"({text})" if not affine.alone or (" " in text and affine.alone.kind is not Kind.TERM) else text
        )

    def _variable(self, variable: Variable) -> str:
        if variable.kind is not Kind.TERM:
            return (self.inputs if variable.kind is Kind.INPUT else self._declared[Kind.OUTPUT])[
                variable.element
            ]
        function, operands = self._composition.terms[variable.element]
        if function == "abs":
            return f"|{self._sum(operands[0])}|"
        if function == "product":
            return "·".join(map(self._factor, operands))
        nested = operands[0].alone and operands[0].alone.kind is Kind.TERM
        return f"({self._sum(operands[0])})²" if nested else f"{self._factor(operands[0])}²"
