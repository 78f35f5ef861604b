"""The one table of terms. Help lists it, and `glossary.js` explains each term wherever a page uses it."""

from typing import NamedTuple

_NOT_TILER = "debug", "compare", "evaluate", "learn"
_TILER, _EVALUATE = ("tiler",), ("evaluate",)


class Term(NamedTuple):
    name: str
    forms: str
    """The words that stand for it in running text, between commas. Each may also end in s."""
    meaning: str
    pages: tuple[str, ...] = (*_NOT_TILER, *_TILER)
    """Where those words have this meaning."""

    @property
    def words(self) -> list[str]:
        return self.forms.split(", ")


_QUESTION = (
    Term("property", "property, properties", "A claim about the outputs, for every input of the input box."),
    Term("input box", "input box, input boxes", "The inputs that the property covers: an interval for each."),
    Term("Pre, ¬Post", "¬Post", "The input box, and the outputs that would violate the property."),
    Term(
        "condition",
        "condition",
        "One part of the property, such as beating one rival class. Each has its own margin and bound.",
        _NOT_TILER,
    ),
    Term(
        "margin",
        "margin",
        "How far the outputs are from a violation. The property holds where it is above 0.",
    ),
    Term(
        "bound",
        "bound, lower bound, proved bound",
        "A number that the margin is proved never to go below. Above 0, it is a proof.",
        _NOT_TILER,
    ),
    Term(
        "counterexample",
        "counterexample",
        "A real input, from the input box, for which the network violates the property.",
    ),
    Term(
        "sound",
        "sound, soundness, unsound",
        "A sound method leaves out no real value, so its proofs are true. It may still fail to find one.",
    ),
    Term(
        "robust",
        "robust, robustness",
        "The answer stays the same for every input near a given one. It need not be the right answer.",
    ),
    Term("radius", "radius, radii", "How far each input may move from the given one.", _NOT_TILER),
    Term(
        "unchecked",
        "unchecked",
        "What a file records is its own claim, until Check on the Debug page proves it again.",
    ),
)
_ZONOTOPES = (
    Term("interval", "interval", "All the numbers from a least to a greatest one."),
    Term(
        "box",
        "box, boxes",
        "An interval for each coordinate. It cannot say that two coordinates move together.",
        _NOT_TILER,
    ),
    Term(
        "zonotope",
        "zonotope",
        "A centre, plus each of some generators times any number from −1 to 1. Unlike a box, it can lean.",
    ),
    Term(
        "centre",
        "centre",
        "The middle of a box or zonotope, from which the generators reach out.",
        _NOT_TILER,
    ),
    Term(
        "generator",
        "generator",
        "A direction along which a zonotope is swept, both ways. Each input and undecided neuron gives one.",
    ),
    Term(
        "abstraction a₂",
        "abstraction",
        "A zonotope that holds every value a layer can take, and usually some that it cannot. "
        "a₂ is that of layer 2.",
    ),
    Term(
        "neuron x₁,₀",
        "neuron",
        "One number of a layer. x₁,₀ is neuron 0 of layer 1, x₀ is an input and y₀ an output.",
    ),
    Term(
        "transformer",
        "transformer",
        "The step between two abstractions. Click one in the graph to see what it is.",
    ),
    Term(
        "affine step",
        "affine, affine step, affine map, affine layer",
        "Multiplies by weights and adds a bias. It takes a zonotope to a zonotope, and loses nothing.",
    ),
    Term("ReLU", "ReLU", "max(0, x): it keeps a positive number, and turns a negative one into 0."),
    Term("activation", "activation", "A step that is not linear, such as a ReLU, a sine or a product."),
    Term(
        "product",
        "product, MatMul, factor",
        "Multiplies two neurons, its factors. A plane stands in for it, and errs at the corners.",
        _NOT_TILER,
    ),
    Term(
        "softmax",
        "softmax",
        "Turns scores into shares of 1. It is bounded as Softplus steps and then an Exp.",
    ),
    Term(
        "attention",
        "attention",
        "A MatMul that scores pairs of tokens, the softmax of those scores, and a MatMul that mixes by them.",
    ),
    Term(
        "undecided neuron",
        "undecided, undecided neuron",
        "A neuron over whose range the activation is not linear, as where a ReLU's range spans 0.",
        ("debug", "compare", "learn"),
    ),
    Term(
        "parallelogram",
        "parallelogram, relaxation",
        "The band that stands in for an undecided neuron's activation. Some of its points never occur.",
    ),
    Term(
        "slope",
        "slope",
        "How steep a parallelogram is. Any can be made sound, and DeepZ takes the thinnest.",
        _NOT_TILER,
    ),
    Term("DeepZ", "DeepZ", "One pass of a zonotope through the network, with the thinnest parallelograms."),
    Term("DeepPoly", "DeepPoly", "A domain that gives each neuron a lower and an upper line, as CROWN does."),
    Term(
        "domain",
        "domain",
        "The kind of set that stands for each layer: box, deepz or deeppoly. None is always the tightest.",
        _NOT_TILER,
    ),
    Term("real execution", "real execution", "What the network itself computes for one input of the box."),
)
_DIAGNOSIS = (
    Term(
        "witness",
        "witness, witnesses",
        "A point of an abstraction that the rest of the network takes to a violation.",
        _NOT_TILER,
    ),
    Term("probe", "probe", "A search of one abstraction for its smallest margin, and so for a witness."),
    Term(
        "unsafe",
        "unsafe",
        "Said of an abstraction that has a witness. Only in a₀ is that a real counterexample.",
    ),
    Term("likely safe", "likely safe", "A search found no witness. That is evidence, and not a proof."),
    Term("proved safe", "proved safe", "A bound shows that the abstraction has no witness."),
    Term("critical abstraction", "critical abstraction", "The first abstraction that has a witness."),
    Term("root cause", "root cause", "The step that made the critical abstraction."),
    Term(
        "dependency graph",
        "dependency graph",
        "The abstractions in their order, and the step that makes each from those before it.",
    ),
    Term(
        "influence",
        "influence, infl, interval gradient",
        "The most that the margin can change when a neuron's value changes by 1.",
    ),
    Term("blame", "blame, blamed", "What the generator of one neuron or input takes off the bound."),
    Term(
        "gradient descent",
        "gradient descent, by gradient descent",
        "A search that keeps taking small steps in the direction in which a number falls fastest.",
    ),
    Term(
        "certificate",
        "certificate",
        "A file with the numbers of a proof, which a small checker tests without trusting the verifier.",
    ),
    Term("attack", "attack", "A search, by gradient descent, for a real input that violates the property."),
)
_REFINEMENT = (
    Term(
        "fix",
        "fix, fixes",
        "One repair of a failed proof: a split or a bisection, which make branches, or a tightening.",
        _NOT_TILER,
    ),
    Term(
        "refinement",
        "refinement",
        "Making fixes until every sub-problem is proved, or a counterexample is found.",
        _NOT_TILER,
    ),
    Term(
        "split",
        "split, splitting",
        "Cuts a neuron's range into two branches. That makes a ReLU exact, and any other band thinner.",
        _NOT_TILER,
    ),
    Term(
        "bisection",
        "bisection, bisect, bisected, bisecting",
        "Cuts the input box in half along one input, which makes two branches.",
        _NOT_TILER,
    ),
    Term(
        "tightening",
        "tighten, tightened, tightening",
        "Narrows the neurons' ranges, and gives each condition the slopes that suit it best.",
        _NOT_TILER,
    ),
    Term(
        "sub-problem",
        "sub-problem, branch, branches",
        "The part of the problem that some fixes have set apart. It is open until it is proved or empty.",
    ),
    Term(
        "leaf",
        "leaf, open leaves, all leaves",
        "A sub-problem that has no fix. The property is verified when every leaf is proved or empty.",
    ),
    Term("trace", "trace", "The fixes of a run, in their order. It can be saved, replayed and checked."),
    Term("trial gain", "trial gain", "What a quick try of a split adds to the bound."),
    Term("strategy", "strategy, strategies", "A rule that ranks the possible fixes and makes the best."),
    Term(
        "surgeon",
        "surgeon",
        "The strategy that splits the k most influential neurons at the root cause, "
        "or β activations before it.",
    ),
    Term(
        "gradient, random",
        "by gradient, by random",
        "The strategies that bisect the input with the largest width × influence, or any input.",
    ),
    Term(
        "auto",
        "auto",
        "The strategy that attacks, tightens, bisects and splits in batches. Finish hands over to it.",
    ),
)
_COMPARING = (
    Term(
        "first difference",
        "first difference",
        "The earliest sub-problem that two runs both reach, and fix in different ways.",
    ),
    Term(
        "tree",
        "tree",
        "All sub-problems, with the root on top. A cell is as wide as its share of the leaves.",
        _NOT_TILER,
    ),
    Term(
        "bound against time",
        "bound against time",
        "The plot adds up the seconds of the fixes alone. The table's include first bounds and attacks.",
    ),
    Term(
        "cactus plot",
        "cactus plot",
        "How many rows are solved if each is allowed so long. Lower and further right is better.",
    ),
)
_EVALUATING = (
    Term(
        "certified accuracy",
        "certified, certified accuracy",
        "The share of all inputs that are classified correctly, and proved to stay so within the radius.",
        _EVALUATE,
    ),
    Term(
        "accuracy under attack",
        "under attack",
        "The share that are classified correctly and have no known counterexample. The truth is no higher.",
        _EVALUATE,
    ),
    Term(
        "clean accuracy",
        "clean",
        "The share of the inputs that are classified correctly as they are.",
        _EVALUATE,
    ),
    Term(
        "falsified",
        "falsified",
        "Classified correctly, but with a counterexample within the radius.",
        _EVALUATE,
    ),
    Term(
        "undecided input",
        "undecided, undecided input",
        "Neither verified nor falsified within the time limit. These are the ones worth debugging. "
        "Of a neuron: its activation is not linear over its range.",
        _EVALUATE,
    ),
)
_TILING = (
    Term(
        "scene",
        "scene",
        "A small world: its states, what a sensor sees in each, and the right answer there.",
    ),
    Term("state", "state, state space", "One way that the scene can be, such as a car's place.", _TILER),
    Term("tile", "tile", "A small box of a scene's states. Smaller tiles give tighter bounds."),
    Term("cell", "cell, cell size", "The width of a tile in each variable of the state.", _TILER),
    Term("enclosure", "enclosure", "A box or zonotope that holds all that the sensor can see in a tile."),
    Term(
        "box enclosure",
        "box, boxes, box enclosure",
        "An interval for each input, which holds all that the sensor can see in a tile.",
        _TILER,
    ),
    Term(
        "correlated enclosure",
        "correlated, correlated enclosure",
        "A zonotope in which the inputs all move with the state. It is usually tighter than a box.",
        _TILER,
    ),
    Term(
        "bound on error",
        "bound, bound on error, error bound",
        "Proved: no state of the tile has a greater error. The largest of all tiles is the global bound.",
        _TILER,
    ),
    Term(
        "sampled error",
        "sampled error, error seen, errors seen",
        "The worst error of a few real states. The true worst lies between it and the bound.",
        _TILER,
    ),
    Term(
        "gap",
        "gap",
        "The bound less the sampled error. Smaller tiles or a tighter enclosure shrink it.",
        _TILER,
    ),
    Term("slack", "slack", "The part of a bound that no real state is known to reach.", _TILER),
    Term("certified", "certified", "Proved for every state, and not only for those sampled.", _TILER),
    Term("tolerance", "tolerance", "The greatest error that you would accept.", _TILER),
    Term("trusted region", "trusted, trusted region", "The states whose bound is within tolerance.", _TILER),
    Term(
        "legal input",
        "legal, illegal, legal input, legal-input check",
        "An input that lies in the box of some tile. Box bounds hold for it, and for no other input.",
    ),
    Term(
        "a rival's lead",
        "rival's lead, the lead",
        "For a classifier: the best wrong score less the true one. Below 0, the answer is right.",
        _TILER,
    ),
    Term(
        "undecided",
        "undecided, undecided tile",
        "Of a tile: no sampled state gets a wrong class, but the bound is too loose to prove that none does. "
        "Of a neuron: its activation is not linear over its range.",
        _TILER,
    ),
)
_COURSE = (
    Term("par", "par", "The fewest fixes with which the engine's own search solved a challenge."),
    Term("VNN-LIB", "VNN-LIB", "The usual file format for a property, as ONNX is for a network."),
)

GLOSSARY = {
    "The question": _QUESTION,
    "Zonotopes": _ZONOTOPES,
    "Why a proof fails": _DIAGNOSIS,
    "Refinement": _REFINEMENT,
    "Comparing runs": _COMPARING,
    "Evaluating a data set": _EVALUATING,
    "Tiler": _TILING,
    "Challenges and files": _COURSE,
}
"""By topic."""
