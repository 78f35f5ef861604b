"""The checker of certificates. It shares no code with the engine that makes them, but for one exception class.

Read it in this order: `balls`, `network`, `vnnlib`, `records`, `bounds`, `quadratic`, `checking`.
docs/certificates.md has the format, and why an accepted certificate is a proof.
"""
