from .assignment import UNMATCHED, hungarian
from .matcher import Matcher, overlap_with

__all__ = ["UNMATCHED", "Matcher", "hungarian", "overlap_with"]
