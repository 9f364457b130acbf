"""OWL-ViT (Minderer et al. 2022): a candidate a patch, scored against the text of any noun."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from PIL import Image
from torch import Tensor, nn
from torch.nn.functional import normalize
from torchvision.ops import box_convert

from ...data.hub import hub_file
from ...structures import Encoding
from ...text import everyday_nouns
from .extractor import REGION_EXTRACTOR_REGISTRY, RegionExtractor, uses_bfloat16

FILES = ("config.json", "vocab.json", "merges.txt", "tokenizer_config.json", "model.safetensors")
SENTENCE_SHARE = 0.3
# Seen from near, people score low as "person", because OWL-ViT learned to call them these.
PEOPLE = ("man", "woman", "boy", "girl", "child")
MEAN = (0.48145466, 0.4578275, 0.40821073)
STD = (0.26862954, 0.26130258, 0.27577711)


@REGION_EXTRACTOR_REGISTRY.register()
class OwlViT(RegionExtractor):
    """Features are class embeddings; evidence is each candidate's logit shift and scale."""

    is_pretrained = True
    evidence_size = 2

    @configurable
    def __init__(self, *, folder: Path, candidates: int = 576, bfloat16: bool = False) -> None:
        from transformers import CLIPTokenizer, OwlViTForObjectDetection, logging

        super().__init__()
        logging.disable_progress_bar()
        logging.set_verbosity_error()
        self.network: Any = OwlViTForObjectDetection.from_pretrained(folder, use_safetensors=True)
        self.tokenizer = CLIPTokenizer.from_pretrained(folder)
        self.feature_size = self.text_size = self.network.config.projection_dim
        self.candidates = candidates
        self.in_bfloat16 = bfloat16
        self.text_vectors: dict[str, Tensor] = {}
        if bfloat16:  # Cast once; the residual stream and the heads stay in float32.
            for layer in self.network.owlvit.vision_model.encoder.modules():
                if isinstance(layer, nn.Linear):
                    layer.bfloat16()
        self.requires_grad_(False).eval()

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        source, regions = cfg.MODEL.OWL_VIT, cfg.MODEL.REGIONS
        files = [hub_file(source.NAME, name, source.REVISION) for name in FILES]
        return {
            "folder": files[0].parent,
            "candidates": regions.CANDIDATES,
            "bfloat16": uses_bfloat16(regions.PRECISION, cfg.MODEL.DEVICE),
        }

    @torch.no_grad()
    def encode(self, photos: Sequence[Image.Image]) -> list[Encoding]:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.in_bfloat16):
            grid = self.network.image_embedder(self._pixels(photos))[0]
        tokens, head = grid.flatten(1, 2), self.network.class_head
        boxes = box_convert(self.network.box_predictor(tokens, grid), "cxcywh", "xyxy").clamp(0, 1)
        features = normalize(head.dense0(tokens), dim=-1).half()
        evidence = torch.cat([head.logit_shift(tokens), head.elu(head.logit_scale(tokens)) + 1], -1)
        fields = [boxes, features, evidence]
        if self.candidates < tokens.shape[1]:
            # OWL-ViT has no objectness, so keep what looks most like any everyday thing.
            scores = self.score(features.float(), evidence, self.queries(everyday_nouns().names))
            best = scores.amax(-1, keepdim=True).topk(self.candidates, dim=1).indices
            fields = [field.take_along_dim(best, dim=1) for field in fields]
        return [
            Encoding(torch.tensor(photo.size), *parts)
            for photo, *parts in zip(photos, *fields, strict=True)
        ]

    @torch.no_grad()
    def embed_text(self, phrases: Sequence[str]) -> Tensor:
        new = sorted(set(phrases) - self.text_vectors.keys(), key=lambda text: (len(text), text))
        length = self.network.config.text_config.max_position_embeddings
        for start in range(0, len(new), 64):
            batch = new[start : start + 64]
            tokens = self.tokenizer(
                batch, padding=True, truncation=True, max_length=length, return_tensors="pt"
            ).to(self.device)
            text = self.network.owlvit.text_model(tokens.input_ids, tokens.attention_mask)
            vectors = normalize(self.network.owlvit.text_projection(text.pooler_output), dim=-1)
            self.text_vectors.update(zip(batch, vectors.cpu(), strict=True))
        return torch.stack([self.text_vectors[phrase] for phrase in phrases]).to(self.device)

    def queries(self, nouns: Sequence[str]) -> Tensor:
        """Each noun's vector, then 1 if the noun stands for all of `PEOPLE`."""
        names = [noun.replace("_", " ").lower() for noun in nouns]
        vectors = self._prompted(names)
        is_anyone = [name == "person" and not set(PEOPLE) & set(names) for name in names]
        return torch.column_stack([vectors, vectors.new_tensor(is_anyone)])

    def score(self, features: Tensor, evidence: Tensor, queries: Tensor) -> Tensor:
        similarity, anyone = features @ queries[:, :-1].T, queries[:, -1] > 0
        people = (features @ self._prompted(PEOPLE).T).amax(-1, keepdim=True)
        similarity[..., anyone] = similarity[..., anyone].maximum(people)
        shift, scale = evidence.split(1, dim=-1)
        return similarity.add_(shift).mul_(scale).sigmoid_()

    def settings(self) -> str:
        compact = self.candidates < len(self.network.box_bias)
        return repr(("bicubic", MEAN, STD, compact and (self.candidates, everyday_nouns())))

    def _prompted(self, names: Sequence[str]) -> Tensor:
        # Bare names find more clothing and scenery, and the sentence makes fewer mistakes.
        vectors = self.embed_text([*names, *(f"a photo of a {name}" for name in names)])
        bare, in_sentence = vectors.chunk(2)
        return normalize(bare.lerp(in_sentence, SENTENCE_SHARE), dim=-1)

    def _pixels(self, photos: Sequence[Image.Image]) -> Tensor:
        side = self.network.config.vision_config.image_size
        squares = np.stack(
            [np.asarray(photo.resize((side, side), Image.Resampling.BICUBIC)) for photo in photos]
        )
        pixels = torch.from_numpy(squares).to(self.device) / 255
        pixels = (pixels - pixels.new_tensor(MEAN)) / pixels.new_tensor(STD)
        return pixels.permute(0, 3, 1, 2).contiguous()
