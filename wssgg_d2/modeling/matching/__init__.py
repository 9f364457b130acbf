from .matcher import UNMATCHED, Matcher

__all__ = ["UNMATCHED", "Matcher"]
