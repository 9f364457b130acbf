"""Scene graphs learned from captions, on Detectron2."""

__version__ = "0.1.0"
