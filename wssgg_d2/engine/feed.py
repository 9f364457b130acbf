"""Batches on their way to a model: through the region cache, and without unreadable photos."""

import logging
from collections.abc import Iterable, Iterator, Sequence

from detectron2.config import CfgNode
from detectron2.utils import comm
from tqdm import tqdm

from ..data.examples import Example, load_batches, ordered_batches
from ..data.region_cache import RegionCache
from ..modeling import SceneGraphModel
from ..structures import InputError
from .weights import Model

logger = logging.getLogger(__name__)


def inference_batch_size(model: Model) -> int:
    """A CPU gains nothing from batches."""
    return 1 if next(model.parameters()).is_cpu else 16


class Feed:
    """Names each unreadable photo once, and keeps the complaints in `problems`."""

    def __init__(self, model: Model, cfg: CfgNode) -> None:
        self.workers = cfg.DATALOADER.NUM_WORKERS
        self.batch_size = inference_batch_size(model)
        self.problems: set[str] = set()
        self.cache = None
        if cfg.REGION_CACHE.ENABLED and isinstance(model, SceneGraphModel):
            self.extractor = model.extractor
            self.cache = RegionCache(cfg.REGION_CACHE.DIR, model.extractor.fingerprint())

    def batches(
        self, examples: Sequence[Example], indices: Iterable[list[int]]
    ) -> Iterator[list[Example]]:
        for loaded in load_batches(examples, indices, self.cache, self.workers):
            for problem in {str(e) for e in loaded if isinstance(e, InputError)} - self.problems:
                self.problems.add(problem)
                logger.error(problem)
            batch = [e for e in loaded if not isinstance(e, InputError)]
            if self.cache and (fresh := [e for e in batch if "photo" in e]):
                encodings = self.extractor.encode([e.pop("photo") for e in fresh])
                for example, encoding in zip(fresh, encodings, strict=True):
                    self.cache.put(example["path"], encoding)
                    example["encoding"] = encoding
            yield batch

    def once(self, examples: Sequence[Example], activity: str) -> Iterator[list[Example]]:
        """This process's share of the examples, in order, with a progress bar."""
        share = examples[comm.get_rank() :: comm.get_world_size()]
        quiet = None if comm.is_main_process() else True
        with tqdm(None, activity, len(share), False, unit=" photos", disable=quiet) as progress:
            for batch in self.batches(share, ordered_batches(len(share), self.batch_size)):
                if batch:
                    yield batch
                progress.update(len(batch))

    def fill_cache(self, examples: Sequence[Example]) -> None:
        if self.cache and "path" in examples[0]:
            logger.info(f"Caching the regions of {len(examples)} photos in {self.cache.folder}")
            for _ in self.once(examples, "Caching regions"):
                pass
            comm.synchronize()
