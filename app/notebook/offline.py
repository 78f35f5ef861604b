"""Panel links its style sheets to its own site, even where its scripts are inline."""

import sys

import panel as pn
from bokeh.model import Model
from bokeh.models.ui import UIElement
from panel.io.notebook import patch_inline_stylesheets
from panel.viewable import Viewable


def load_panel() -> None:
    """In a notebook, put Panel's scripts into the cell's output. Elsewhere, do nothing."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if hasattr(shell, "kernel"):
        keep_styles_inline()
        pn.extension(inline=True)


def keep_styles_inline() -> None:
    """From now on, for everything that Panel shows or saves in this process."""
    if _inline not in Viewable._preprocessing_hooks:
        Viewable._preprocessing_hooks.append(_inline)


def _inline(viewable: Viewable, root: Model) -> None:
    for model in root.references():
        if isinstance(model, UIElement):
            patch_inline_stylesheets(model)
