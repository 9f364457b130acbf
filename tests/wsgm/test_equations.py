from math import exp, log

import numpy as np
import pytest
import torch

from wssgg_d2.modeling.matching import UNMATCHED
from wssgg_d2.modeling.relations import FrequencyPrior
from wssgg_d2.modeling.wsgm.contrast import Contrast
from wssgg_d2.modeling.wsgm.eamp import EAMP, hard_attention
from wssgg_d2.modeling.wsgm.generator import frequency_bias, pseudo_label_loss
from wssgg_d2.modeling.wsgm.graph_matcher import independent_grounding
from wssgg_d2.modeling.wsgm.sampling import curriculum_stages, random_subgraph
from wssgg_d2.structures import Relation, SceneGraph, SceneObject

# Photo 0 has a person on region 0 and a horse on region 1. Photo 1 has a person on region 0,
# a region of clutter, and padding.
SIMILARITY = torch.tensor(
    [
        [[0.5, 0.45, 0.6], [0.9, 0.7, 1.0]],
        [[0.1, 0.3, 0.0], [0.4, 0.0, 1.0]],
        [[0.5, 0.85, 0.0], [0.8, 0.0, 1.0]],
    ]
)
VALID = torch.tensor([[True, True, True], [True, True, False]])
PHOTOS, NOUNS, ASSIGNED = torch.tensor([[0, 0, 1], [0, 1, 0], [0, 1, 0]])


def summed(**options):
    return 3 * Contrast(**options)(SIMILARITY, VALID, PHOTOS, NOUNS, ASSIGNED).item()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 0.05 + 0.2 + 0.15),
        ({"cross_image": False}, 0.05),
        ({"hard_negatives": False}, (0.05 + 0.2 + 0.3) + 0.2 + 0.15),
        ({"cross_image": False, "hard_negatives": False}, 0.05 + 0.2),
        ({"margin": 0.0}, 0.1 + 0.05),
        ({"among": "label"}, 0.25 + 0.65),
        ({"among": "combined"}, 0.4 + 0.9),
    ],
)
def test_triplet_loss_sums_over_the_chosen_negatives(options, expected):
    assert summed(**options) == pytest.approx(expected, abs=1e-6)


def test_logistic_loss_is_equation_12():
    def log_sigmoid(x):
        return -log(1 + exp(-x))

    expected = -sum(map(log_sigmoid, (0.5, -0.45, 0.3, -0.1)))
    assert summed(loss="logistic", cross_image=False) == pytest.approx(expected)


def test_nce_loss_is_equation_13():
    rows = (0.5, 0.45, 0.6), (0.3, 0.1, 0.0), (0.8, 0.0)
    expected = sum(-log(exp(row[0]) / sum(map(exp, row))) for row in rows)
    assert summed(loss="nce", cross_image=False, hard_negatives=False) == pytest.approx(expected)


def test_one_negative_is_drawn_among_those_allowed():
    options = {"cross_image": False, "hard_negatives": False, "negatives": 1}
    assert {round(summed(**options), 4) for _ in range(20)} == {0.05, 0.2}


def test_eamp_equals_equations_5_to_9_written_out_pair_by_pair():
    eamp, h, words = EAMP(4, 3, 1), torch.randn(3, 4), torch.randn(3, 3)
    dictionary = eamp.dictionary(words)

    def first_layer(f, i, j):
        weight = torch.cat([f[0].subject.weight, f[0].object.weight], 1)
        return (weight @ torch.cat([h[i], h[j]]) + f[0].subject.bias).relu()

    def beta(i, j):
        return eamp.f_beta[2](first_layer(eamp.f_beta, i, j)).sigmoid()

    def p(i, j):
        query = eamp.f_alpha_output(first_layer(eamp.f_alpha, i, j))
        alpha = (query @ dictionary[1:].T / 2).softmax(0)
        return torch.cat([1 - beta(i, j), beta(i, j) * alpha]) @ dictionary

    def message(i):
        others = [j for j in range(3) if j != i]
        outgoing, incoming = sum(beta(i, j) for j in others), sum(beta(j, i) for j in others)
        return sum(
            beta(i, j) / outgoing * eamp.f_subject(torch.cat([h[j], p(i, j)]))
            + beta(j, i) / incoming * eamp.f_object(torch.cat([h[j], p(j, i)]))
            for j in others
        )

    expected = eamp.gru(torch.stack([message(i) for i in range(3)]), h)
    torch.testing.assert_close(eamp(h[None], torch.ones(1, 3).bool(), words)[0], expected)


def test_hard_attention_passes_messages_along_stated_edges_only():
    eamp, h, dictionary = EAMP(4, 3, 1), torch.randn(1, 3, 4), torch.randn(3, 4)
    edges = torch.tensor([[[0, 2, 0], [0, 0, 0], [0, 0, 0]]])
    subject, object, alone = eamp.messages(h, *hard_attention(edges, 3), dictionary)[0]
    torch.testing.assert_close(subject, eamp.f_subject(torch.cat([h[0, 1], dictionary[2]])))
    torch.testing.assert_close(object, eamp.f_object(torch.cat([h[0, 0], dictionary[2]])))
    assert not alone.any()


def test_the_background_is_discounted_and_padding_ignored():
    logits = torch.tensor([[[0.5, 0.5], [0.75, 0.25], [0.9, 0.1]]]).log()
    labelled, valid = torch.tensor([[0], [0], [0]]).unbind(), torch.tensor([[True, True, False]])
    loss = pseudo_label_loss(logits, labelled, valid, -1, 0.1)
    assert loss.item() == pytest.approx((log(2) + 0.1 * log(4)) / 1.1)


def test_the_frequency_bias_counts_the_background_once(random_regions):
    prior, regions = FrequencyPrior(3), random_regions(2)
    prior.add(*torch.tensor([[0, 0, 0], [0, 0, 1], [1, 1, 1]]))
    regions.labels = torch.tensor([[0, 1]])
    shares = frequency_bias(prior, regions, 2).exp()[0] - 1e-3
    assert shares[0, 1].tolist() == pytest.approx([0.25, 0.5, 0.25])
    assert shares[1, 0].tolist() == pytest.approx([1, 0, 0], abs=1e-6)


def test_independent_grounding_lets_nodes_share_a_region():
    similarity = np.array([[3, 1], [2, 1], [0, 0]])
    assert independent_grounding(similarity).tolist() == [0, 0, UNMATCHED]


def chain(length):
    return SceneGraph(
        objects=[SceneObject(str(i)) for i in range(length)],
        relations=[Relation(i, "before", i + 1) for i in range(length - 1)],
    )


@pytest.mark.parametrize(("length", "rate", "kept"), [(30, 0.1, 3), (3, 0.5, 2), (2, 0.1, 1)])
def test_a_subgraph_keeps_its_share_of_nodes_and_their_relations(length, rate, kept):
    cut = random_subgraph(chain(length), rate)
    numbers = {int(node.label) for node in cut.objects}
    assert len(numbers) == kept
    expected = {(str(n), "before", str(n + 1)) for n in numbers if n + 1 in numbers}
    assert set(cut.triplets()) == expected


def test_curricula_have_four_stages_by_the_number_of_nodes():
    graphs = [[chain(length)] for length in (9, 2, 7, 4, 3, 8, 5, 6)]
    assert curriculum_stages(graphs, "simple_to_hard") == [[1, 4], [3, 6], [7, 2], [5, 0]]
    assert curriculum_stages(graphs, "hard_to_simple") == [[0, 5], [2, 7], [6, 3], [4, 1]]
    assert curriculum_stages(graphs, "none") == [list(range(8))]
