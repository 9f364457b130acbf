from .boxes_only import BoxesOnly
from .extractor import REGION_EXTRACTOR_REGISTRY, RegionExtractor
from .faster_rcnn import FasterRCNN
from .owl_vit import OwlViT

__all__ = ["REGION_EXTRACTOR_REGISTRY", "BoxesOnly", "FasterRCNN", "OwlViT", "RegionExtractor"]
