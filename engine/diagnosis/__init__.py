"""Why a proof fails: witnesses, the critical abstraction, influence, and what there is to draw."""
