from .detector import Detector
from .meta_arch import SceneGraphModel
from .request import Request
from .roi_heads import SceneGraphROIHeads

__all__ = ["Detector", "Request", "SceneGraphModel", "SceneGraphROIHeads"]
