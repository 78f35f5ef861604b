"""The checker of certificates. It imports nothing from the engine that makes them but `InputError`.

Read it in this order: `balls`, `network`, `vnnlib`, `records`, `bounds`, `quadratic`, `checking`.
docs/concepts/certificates.md has the format, and why an accepted certificate is a proof.
"""
