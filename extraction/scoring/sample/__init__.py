"""The one random sample: what it shows, which checks it needs next, and which sources it lets one trust.

docs/reference/sample.md has the argument. Only the standard library is used, so that an auditor can follow
it.
"""
