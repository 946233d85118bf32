"""The benchmarks behind docs/performance.md. `scripts/bench` runs them.

Each module of `cases` has a docstring and `run(rig)`, which yields figures. A case raises Void if
its answers disagree with its peer's, or if anything was refused or dropped.
"""
