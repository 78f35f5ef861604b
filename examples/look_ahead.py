"""A strategy of one's own: try the three most blamed neurons, and split the one whose worse branch is best.

zonoscope --strategy examples/look_ahead.py:LookAhead
"""

import math

from zonoscope.engine import Strategy


class LookAhead(Strategy):
    def score(self, node):
        splits = [fix for fix in node.fixes if fix.kind == "split"]
        tried = sorted(splits or node.fixes, key=lambda fix: -fix.blame)[:3]
        return [node.preview(fix).min() if fix in tried else -math.inf for fix in node.fixes]
