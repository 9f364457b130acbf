from .detector import Detector
from .meta_arch import SceneGraphModel
from .request import Request
from .roi_heads import SceneGraphROIHeads
from .wsgm import WSGMHeads

__all__ = ["Detector", "Request", "SceneGraphModel", "SceneGraphROIHeads", "WSGMHeads"]
