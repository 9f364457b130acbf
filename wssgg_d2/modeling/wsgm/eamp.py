"""Edge attention message passing (section 3.4)."""

import torch
from torch import Tensor, nn

from .layers import GRU, distinct_pairs, pair_features


class EAMP(nn.Module):
    """Nodes are (B, N, d). `predicates` are (1 + P, W) word vectors, the background's first."""

    def __init__(self, width: int, word_size: int, iterations: int) -> None:
        super().__init__()
        self.iterations = iterations
        self.dictionary = nn.Linear(word_size, width)
        self.f_beta = pair_features(width).append(nn.Linear(width, 1))
        self.f_alpha = pair_features(width)
        self.f_alpha_output = nn.Linear(width, width, bias=False)
        self.f_subject = nn.Linear(2 * width, width)
        self.f_object = nn.Linear(2 * width, width)
        self.gru = GRU(width, width)

    def forward(
        self, nodes: Tensor, valid: Tensor, predicates: Tensor, edges: Tensor | None = None
    ) -> Tensor:
        """A label graph gives its `edges`, (B, N, N) predicate indices; a visual graph has none."""
        dictionary, pairs = self.dictionary(predicates), distinct_pairs(valid)
        for _ in range(self.iterations):
            if edges is None:
                beta, alpha = self.soft_attention(nodes, dictionary)
            else:
                beta, alpha = hard_attention(edges, len(dictionary))
            messages = self.messages(nodes, beta * pairs, alpha, dictionary)
            nodes = self.gru.update(nodes, messages)  # equation 9
        return nodes

    def soft_attention(self, nodes: Tensor, dictionary: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, N) edge confidence, and (B, N, N, 1 + P) attention to the predicates."""
        beta = self.f_beta(nodes).sigmoid()  # equation 5
        # The last layer of f_alpha acts on P predicates rather than on N * N pairs.
        keys = dictionary[1:] @ self.f_alpha_output.weight / nodes.shape[-1] ** 0.5
        alpha = (self.f_alpha(nodes) @ keys.T).softmax(-1)  # equation 6
        return beta.squeeze(-1), torch.cat([1 - beta, beta * alpha], -1)  # equation 7

    def messages(self, nodes: Tensor, beta: Tensor, alpha: Tensor, dictionary: Tensor) -> Tensor:
        """Equation 8. f_s and f_o are linear, so they can follow the sum over neighbours."""

        def gather(layer: nn.Module, beta: Tensor, alpha: Tensor) -> Tensor:
            weights = beta / beta.sum(-1, keepdim=True).clamp(min=1e-9)
            predicates = (weights[..., None] * alpha).sum(2) @ dictionary
            has_neighbours = weights.sum(-1, keepdim=True)
            return layer(torch.cat([weights @ nodes, predicates], -1)) * has_neighbours

        incoming = gather(self.f_object, beta.transpose(1, 2), alpha.transpose(1, 2))
        return gather(self.f_subject, beta, alpha) + incoming


def hard_attention(edges: Tensor, predicate_count: int) -> tuple[Tensor, Tensor]:
    """Equation 10."""
    return (edges > 0).float(), torch.eye(predicate_count, device=edges.device)[edges]
