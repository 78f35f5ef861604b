"""How large a property may be. Each limit lies well above real use, and keeps reading quick."""

MAX_NESTING = 200
"""Brackets open at once."""

MAX_VARIABLES = 10_000_000
"""Inputs, and likewise outputs."""

MAX_DIGITS = 1_200
"""The length of a number, and the size of its exponent. Any float64 can be written out exactly within it."""

MAX_BITS = 20_000
"""The numerator or denominator of a number that arithmetic in the file gives."""

MAX_DISJUNCTS = 200_000
"""Branches of the property as an OR of ANDs."""

MAX_EXPANSION = 10_000_000
"""Groups of comparisons that are copied in multiplying out nested ORs."""

MAX_NUMBERS = 50_000_000
"""Input bounds and output coefficients in all boxes and conditions together."""

MOST_SEPARATE_BOXES = 64
"""Several ORs over the inputs alone are multiplied out if they make no more boxes than this."""

MAX_GROUP_BOUNDS = 1 << 20
"""The alternatives of a group of such ORs, times its inputs."""

MAX_NETWORKS = 64

MAX_DEGREE = 64
"""Of a polynomial."""

MAX_SUBSTITUTED = 1_000_000
"""Summands that are written out in substituting the equalities among inputs."""

MAX_PROPAGATED = 2_000_000
"""Ranges that are looked up in bounding the inputs by their constraints, in all boxes together."""
