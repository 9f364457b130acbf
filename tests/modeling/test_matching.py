from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wssgg_d2.modeling.matching import UNMATCHED, hungarian
from wssgg_d2.modeling.matching.refinement import UNMATCHED_COST, best_assignment
from wssgg_d2.structures import Relation


def test_the_best_total_beats_each_nodes_own_favourite():
    assert hungarian(np.array([[0.9, 0.8], [0.7, 0.1]])).tolist() == [1, 0]


def test_nodes_without_a_likely_or_a_free_region_stay_unmatched():
    assert hungarian(np.array([[0.2, 0], [0.9, 0], [0, 0]])).tolist() == [UNMATCHED, 0, UNMATCHED]


@pytest.mark.parametrize("shape", [(0, 3), (2, 0), (0, 0)])
def test_nothing_to_match(shape):
    assert hungarian(np.ones(shape)).tolist() == [UNMATCHED] * shape[0]


def test_the_relation_picks_the_less_confident_person_who_has_the_bat():
    options = [np.array([0, 1]), np.array([2])]
    node_scores = [np.log([0.9, 0.6]), np.log([0.8])]
    holding = np.array([[-5.0], [-1.0]])
    chosen = best_assignment(options, node_scores, [Relation(0, "hold", 1)], [holding])
    assert chosen.tolist() == [1, 2]


@given(st.integers(0, 10**6), st.integers(0, 4))
def test_beam_search_finds_what_trying_everything_finds(seed, nodes):
    random = np.random.default_rng(seed)
    options = [random.permutation(4)[: random.integers(0, 4)] for _ in range(nodes)]
    node_scores = [random.normal(size=len(regions)) for regions in options]
    ends = [(s, o) for s, o in product(range(nodes), repeat=2) if s != o and random.random() < 0.5]
    tables = [random.normal(size=(len(options[s]), len(options[o]))) for s, o in ends]

    def total(assignment):
        at = {i: list(options[i]).index(r) for i, r in enumerate(assignment) if r != UNMATCHED}
        if len({assignment[i] for i in at}) < len(at):
            return -np.inf
        pairs = [
            t[at[s], at[o]] for (s, o), t in zip(ends, tables, strict=True) if {s, o} <= set(at)
        ]
        return (
            sum(node_scores[i][at[i]] for i in at) + sum(pairs) - UNMATCHED_COST * (nodes - len(at))
        )

    found = best_assignment(options, node_scores, [Relation(s, "on", o) for s, o in ends], tables)
    best = max(map(total, product(*([*regions, UNMATCHED] for regions in options))))
    assert total(found.tolist()) == pytest.approx(best)
