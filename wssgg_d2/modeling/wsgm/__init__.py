"""A Simple Baseline for Weakly-Supervised Scene Graph Generation (Shi et al., ICCV 2021).

Equation and section numbers in this package are that paper's.
"""

from .heads import WSGMHeads

__all__ = ["WSGMHeads"]
