"""The standard SGG models that learn from the matcher's pseudo labels (sections 3.3 and 4.3)."""

from abc import ABC, abstractmethod

import torch
from detectron2.utils.registry import Registry
from torch import Tensor, nn

from ...structures import Regions
from .eamp import EAMP
from .layers import GRU, distinct_pairs, pair_features

SGG_HEAD_REGISTRY = Registry("SGG_HEAD")


class SGGHead(nn.Module, ABC):
    """Built as `Head(width, noun_count, word_size, iterations)`."""

    def __init__(self, width: int, noun_count: int) -> None:
        super().__init__()
        self.classify = nn.Linear(width, noun_count + 1)
        self.pair = pair_features(width)

    @abstractmethod
    def forward(self, nodes: Tensor, regions: Regions, predicates: Tensor) -> tuple[Tensor, Tensor]:
        """(B, R, width) nodes -> (B, R, V + 1) noun logits and (B, R, R, width) pair features.

        The last noun is the background. `predicates` are their word vectors, as `EAMP` takes them.
        """


@SGG_HEAD_REGISTRY.register()
class EAMPHead(SGGHead):
    def __init__(self, width: int, noun_count: int, word_size: int, iterations: int) -> None:
        super().__init__(width, noun_count)
        self.eamp = EAMP(width, word_size, iterations)

    def forward(self, nodes: Tensor, regions: Regions, predicates: Tensor) -> tuple[Tensor, Tensor]:
        nodes = self.eamp(nodes, regions.valid, predicates)
        return self.classify(nodes), self.pair(nodes)


@SGG_HEAD_REGISTRY.register()
class IMPHead(SGGHead):
    """Iterative message passing (Xu et al. 2017): nodes and edges update each other in turn."""

    def __init__(self, width: int, noun_count: int, word_size: int, iterations: int) -> None:
        super().__init__(width, noun_count)
        self.iterations = iterations
        self.node_gru, self.edge_gru = GRU(width, width), GRU(width, width)
        # Four gates, each on [node; edge]: to the subject, to the object, and from each of them.
        self.node_gates, self.edge_gates = nn.Linear(width, 4), nn.Linear(width, 4, bias=False)

    def forward(self, nodes: Tensor, regions: Regions, predicates: Tensor) -> tuple[Tensor, Tensor]:
        edges, pairs = self.pair(nodes), distinct_pairs(regions.valid)[..., None]
        for _ in range(self.iterations):
            own, shared = self.node_gates(nodes), self.edge_gates(edges)
            to_subject, from_subject = (shared + own[:, :, None])[..., :2].sigmoid().split(1, -1)
            to_object, from_object = (shared + own[:, None])[..., 2:].sigmoid().split(1, -1)
            to_nodes = (pairs * to_subject * edges).sum(2) + (pairs * to_object * edges).sum(1)
            to_edges = from_subject * nodes[:, :, None] + from_object * nodes[:, None]
            nodes = self.node_gru.update(nodes, to_nodes)
            edges = self.edge_gru.update(edges, to_edges)
        return self.classify(nodes), edges


@SGG_HEAD_REGISTRY.register()
class MotifsHead(SGGHead):
    """Neural Motifs (Zellers et al. 2018), with no detector's labels in its input.

    Regions are read from left to right, by `iterations` layers of LSTM in each context.
    """

    def __init__(self, width: int, noun_count: int, word_size: int, iterations: int) -> None:
        super().__init__(width, noun_count)
        self.object_context = _Context(width, width, iterations)
        self.decoder = nn.LSTMCell(2 * width, width)
        self.label = nn.Embedding(noun_count + 1, width)
        self.edge_context = _Context(2 * width, width, iterations)
        self.roles = nn.Linear(width, 2 * width)

    def forward(self, nodes: Tensor, regions: Regions, predicates: Tensor) -> tuple[Tensor, Tensor]:
        centres = regions.boxes[..., ::2].mean(-1).masked_fill(~regions.valid, torch.inf)
        order = centres.argsort(stable=True)[..., None]
        ordered, lengths = nodes.take_along_dim(order, 1), regions.valid.sum(1).clamp(min=1).cpu()
        context = ordered + self.object_context(ordered, lengths)
        logits, labels = self._decode(context)
        if regions.labels_given:
            labels = regions.labels.gather(1, order.squeeze(-1))
        context = self.edge_context(torch.cat([context, self.label(labels)], -1), lengths)

        back = order.argsort(1)
        # The product of three small vectors would start with no gradient, hence the 1.
        subjects, objects = (1 + self.roles(context.take_along_dim(back, 1))).chunk(2, -1)
        pairs = subjects[:, :, None] * objects[:, None] * self.pair(nodes)
        return logits.take_along_dim(back, 1), pairs

    def _decode(self, context: Tensor) -> tuple[Tensor, Tensor]:
        """Each region's logits and label, given the label decoded before it."""
        logits, labels, state = [], [], None
        previous = torch.zeros_like(context[:, 0])
        for step in context.unbind(1):
            state = self.decoder(torch.cat([step, previous], -1), state)
            logits.append(self.classify(step + state[0]))
            labels.append(logits[-1][:, :-1].argmax(-1))
            previous = self.label(labels[-1])
        return torch.stack(logits, 1), torch.stack(labels, 1)


class _Context(nn.Module):
    """A bidirectional LSTM that never reads padding."""

    def __init__(self, inputs: int, width: int, layers: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, width, layers, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * width, width)

    def forward(self, sequences: Tensor, lengths: Tensor) -> Tensor:
        # Autocast would run cuDNN's LSTM in float16, whose gradients need loss scaling.
        with torch.autocast(sequences.device.type, enabled=False):
            packed = nn.utils.rnn.pack_padded_sequence(sequences.float(), lengths, True, False)
            states = self.lstm(packed)[0]
        padded, _ = nn.utils.rnn.pad_packed_sequence(states, True, 0, sequences.shape[1])
        return self.output(padded)
