"""Relation-aware matching: which of two people holds the bat?"""

from collections.abc import Sequence

import numpy as np

from ...structures import Relation
from .assignment import UNMATCHED

BEAM = 128
UNMATCHED_COST = 1e3


def best_assignment(
    options: Sequence[np.ndarray],
    node_scores: Sequence[np.ndarray],
    relations: Sequence[Relation],
    pair_scores: Sequence[np.ndarray],
) -> np.ndarray:
    """The one-to-one assignment with the highest total of node and relation scores, by beam search.

    Node i may take the regions `options[i]`, at `node_scores[i]`. `pair_scores[k]` is relation k's
    score for each option of its subject by each of its object. A node is left unmatched only if
    that frees a region for another, or it has none.
    """
    # Each node's last choice is to stay unmatched.
    regions = [np.append(choices, UNMATCHED) for choices in options]
    tables = [np.pad(table, (0, 1)) for table in pair_scores]
    choices, totals = np.zeros((1, len(options)), int), np.zeros(1)
    taken = np.full((1, len(options)), UNMATCHED)
    placed: set[int] = set()
    for node in sorted(range(len(options)), key=lambda i: len(options[i])):
        scores = totals[:, None] + np.append(node_scores[node], -UNMATCHED_COST)
        for r, table in zip(relations, tables, strict=True):
            if r.subject == node and r.object in placed:
                scores += table.T[choices[:, r.object]]
            elif r.object == node and r.subject in placed:
                scores += table[choices[:, r.subject]]
        scores[:, :-1][(taken[:, :, None] == options[node]).any(1)] = -np.inf
        best = np.argsort(-scores, axis=None, kind="stable")[: min(BEAM, np.isfinite(scores).sum())]
        parents, picks = np.divmod(best, scores.shape[1])
        choices, taken, totals = choices[parents], taken[parents], scores.ravel()[best]
        choices[:, node], taken[:, node] = picks, regions[node][picks]
        placed.add(node)
    return taken[0]
