import pytest
import torch

from wssgg_d2.modeling.relations import FrequencyPrior, Phrases
from wssgg_d2.modeling.request import PredicateMap
from wssgg_d2.structures import Vocabulary


def mapped(probabilities, wanted):
    mapping = PredicateMap(Vocabulary(probabilities), Vocabulary(wanted), torch.device("cpu"))
    row = [probabilities.get(name, 0.0) for name in mapping.scored]
    return dict(zip(wanted, mapping(torch.tensor(row)).tolist(), strict=True))


def test_the_learned_predicates_map_to_themselves():
    learned = {"on": 0.5, "sit on": 0.3, "beneath": 0.1, "under": 0.1}
    assert mapped(learned, list(learned)) == pytest.approx(learned)


def test_a_predicate_counts_towards_one_that_it_implies_however_that_is_spelled():
    result = mapped({"swing": 0.3, "hold": 0.3, "ride": 0.4}, ["Holding", "rides"])
    assert result == pytest.approx({"Holding": 0.6, "rides": 0.4})


def test_an_unwanted_general_predicate_is_shared_among_its_kinds():
    # "on" doubles "ride" to 0.4, against 0.3; half the mass was on wanted predicates outright.
    result = mapped({"on": 0.2, "ride": 0.2, "hold": 0.3, "near": 0.3}, ["ride", "hold"])
    assert result == pytest.approx({"ride": 4 / 7 * 0.5**0.5, "hold": 3 / 7 * 0.5**0.5})


def test_a_new_predicate_is_scored_by_its_own_text():
    mapping = PredicateMap(Vocabulary(["on"]), Vocabulary(["Juggling"]), torch.device("cpu"))
    assert mapping.scored.names == ("on", "juggle")


def test_a_phrase_is_made_of_the_words_that_training_saw():
    phrases = Phrases.of(["sit under", "juggle"], torch.zeros(2, 0), ["sit on", "under"])
    assert phrases.words.tolist() == [[1, 0, 1], [0, 0, 0]]


def test_the_prior_counts_triplets_over_several_additions():
    prior = FrequencyPrior(noun_count=2)
    assert prior(torch.tensor([0]), torch.tensor([1]), 2).tolist() == [[0, 0]]
    prior.add(*torch.tensor([[0, 1, 1], [0, 1, 1], [1, 0, 0]]).T)
    prior.add(*torch.tensor([[0, 1, 1], [0, 0, 1]]).T)
    new_noun = 2
    subjects, objects = torch.tensor([0, 1, 1, new_noun]), torch.tensor([1, 0, 1, 0])
    assert prior(subjects, objects, 3).tolist() == [[1, 3, 0], [1, 0, 0], [0, 0, 0], [0, 0, 0]]
    assert prior.mentions().tolist() == [5, 5, 0]
    assert prior.uses(3).tolist() == [2, 3, 0]
