"""Strategies as a user would write them."""

from pathlib import Path

LOOK_AHEAD = Path(__file__).parents[1] / "examples" / "look_ahead.py"

_FRAGILE = '''\
from pathlib import Path
from zonoscope.engine import Strategy

Path(__file__).with_name("imported").touch()


class Fragile(Strategy):
    """It bisects input 0 of the worked example once, and then raises."""

    def score(self, node):
        if node.zonotope(0).generators[0, 0] < 1:
            raise KeyError("<b>lost</b>")
        return [7.25 if (fix.kind, fix.position) == ("bisect", 0) else -1.5 for fix in node.fixes]
'''
FAILURE = "the strategy fragile.py:Fragile failed (fragile.py, line 12): KeyError: '<b>lost</b>'"


def write_fragile(folder):
    """Importing it leaves the file `imported` beside it."""
    (folder / "fragile.py").write_text(_FRAGILE, encoding="utf-8")
    return f"{folder / 'fragile.py'}:Fragile"
