"""Hooks into a running Jupyter kernel."""

# `cs231n.checks` and `cs231n.jupyter` import each other's modules. That import cycle resolves
# only if `cs231n.checks` is imported first.
import cs231n.checks  # noqa: F401
