"""The keys of each page. `keys.js` acts on this table and Help lists it, so the two agree."""

from typing import NamedTuple

Meaning = tuple[str | int, ...] | str
"""An action of the store, or the name of something that the page does by itself."""


class Keys(NamedTuple):
    words: str
    meanings: dict[str, Meaning]
    """By the browser's name for the key, after any Ctrl+ and Shift+. Letters are capitals."""


def _key(name: str, meaning: Meaning, words: str) -> Keys:
    return Keys(words, {name: meaning})


def _pair(before: str, after: str, request: str, words: str) -> Keys:
    return Keys(words, {before: (request, -1), after: (request, 1)})


_EVERYWHERE = (
    Keys("Explain the next or previous underlined term", {"I": "next_term", "Shift+I": "previous_term"}),
    Keys("Light or dark; large type for a projector", {"T": "theme", "P": "projector"}),
    _key("?", "help", "Show this help"),
)
_STEP = Keys("Back one fix; make or replay the next", {"ArrowLeft": ("back",), "ArrowRight": ("step",)})
_ENDS = Keys("Go to the start or the end of the trace", {"Home": ("scrub", 0), "End": ("scrub", "end")})
_NODES = _pair("ArrowUp", "ArrowDown", "next_node", "Previous or next sub-problem")
_LAYERS = _pair("[", "]", "next_layer", "Previous or next abstraction")
_STOP = _key("Escape", ("stop",), "Stop a run")
_MAP = (
    _key("W", ("jump_to_worst",), "Go to the worst tile"),
    _key("Home", ("show_whole_map",), "Show the whole map"),
)
_LESSON = _pair("PageUp", "PageDown", "next_step", "In a lesson: previous or next step")

_DEBUG = (
    _STEP,
    _ENDS,
    Keys("Run; finish with auto; stop", {"R": ("run_or_stop",), "F": ("finish",), "Escape": ("stop",)}),
    _NODES,
    _pair("Shift+ArrowUp", "Shift+ArrowDown", "next_sibling", "Previous or next sibling"),
    Keys(
        "The parent; the worst branch",
        {"Shift+ArrowLeft": ("jump", "parent"), "Shift+ArrowRight": ("jump", "branch")},
    ),
    Keys(
        "Worst open; deepest; counterexample",
        {"W": ("jump", "worst"), "D": ("jump", "deepest"), "X": ("jump", "counterexample")},
    ),
    Keys(
        "Go to a sub-problem; bookmark it; fold it",
        {"N": ("show_places",), "B": ("show_bookmark",), "E": ("fold",)},
    ),
    Keys("Next tab of the graph; open or fold a block", {"V": ("next_panel",), "Shift+E": ("toggle_block",)}),
    Keys("Zoom the overview in or out", {"Z": ("zoom", "in"), "Shift+Z": ("zoom", "out")}),
    Keys(f"{_LAYERS.words}; other domains", _LAYERS.meanings | {"M": ("compare_domains",)}),
    _pair("Shift+C", "C", "next_condition", "Previous or next condition"),
    _pair("K", "J", "next_candidate", "Preview the previous or next candidate"),
    Keys("Apply the previewed fix; tighten", {"A": ("apply",), "G": ("tighten",)}),
    Keys("Undo", dict.fromkeys(("U", "Ctrl+Z"), ("undo",))),
    Keys("Redo", dict.fromkeys(("Shift+U", "Ctrl+Shift+Z", "Ctrl+Y"), ("redo",))),
    Keys("Open files; save the trace", {"O": ("show_open",), "Ctrl+S": "download"}),
)

KEYS = {
    "debug": (*_DEBUG, _LESSON, *_EVERYWHERE),
    "compare": (_STOP, *_EVERYWHERE),
    "evaluate": (
        _pair("[", "]", "next_radius", "Previous or next radius"),
        _STOP,
        _key("Ctrl+S", "download", "Save the evaluation"),
        *_EVERYWHERE,
    ),
    "tiler": (*_MAP, _STOP, _key("Ctrl+S", "download", "Save the result"), _LESSON, *_EVERYWHERE),
    "learn": (_LESSON, *_EVERYWHERE),
}
REPORT_KEYS = {
    "debug": (_STEP._replace(words="Previous or next decision"), _ENDS, _NODES, _LAYERS, *_EVERYWHERE),
    "tiler": (*_MAP, *_EVERYWHERE),
}
