"""The ambiguous choices: what a noun, a participle or a preposition belongs to."""

from .clause import Clause, Link
from .inflection import base_verb
from .phrases import Phrase
from .roles import is_alive, role
from .word_lists import verbs_of

_OWN = {"his", "her", "its", "their"}
_PATHS = {"to", "into", "onto", "from", "out of"}


def continues_list(clause: Clause, link: Link, noun: Phrase, after: Phrase) -> bool:
    """Whether the noun after "and" is one more object, and not a new clause's subject."""
    if after.kind in "vb":
        return not clause.verb and not clause.is_finite
    if link.preposition in {"with", "of", "between"}:
        return not (after.kind == "g" and is_alive(noun.text) and clause.verb)
    # "A cat on a bed and a dog under it", "a man holding a bat and a glove lying by him".
    is_parallel = (after.kind == "g" and clause.verb) or (
        after.kind == "P"
        and (after.text == link.preposition or (noun.determiner and not clause.verb))
    )
    is_new_actor = is_alive(noun.text) and not is_alive(clause.last_noun) and after.kind in "gP"
    return not (is_parallel or is_new_actor)


def describes_last_noun(clause: Clause, participle: Phrase, after: Phrase, then: Phrase) -> bool:
    """Whether a participle belongs to the noun just before it, and not to the subject."""
    noun, actor, verb = clause.last_noun, clause.actor, base_verb(participle.text)
    is_posture = verb in verbs_of("posture")
    if not clause.link or (role(noun) == "clothing" and is_alive(actor)):
        return False
    if verb in verbs_of("describing"):
        return not (is_alive(actor) and after.text == "by")
    if is_alive(noun):
        # In "a man on a horse holding a flag", the horse holds nothing.
        return role(noun) == "person" or role(actor) != "person" or bool(clause.verb)
    if is_alive(actor):
        is_limb = role(noun) == "body" and after.kind != "N" and not is_posture
        return is_limb or (participle.kind == "e" and bool(clause.verb))
    if clause.way_in and clause.way_in.is_having:
        return not is_posture or then.kind == "i" or role(actor) == "scene"
    return bool(clause.verb) and (participle.kind == "e" or role(noun) != "scene")


def attach(clause: Clause, preposition: str, noun: Phrase) -> Link:
    """The link of a prepositional phrase that follows a noun."""
    way_in = clause.way_in
    if way_in and way_in.verb and _is_means(clause, way_in, preposition, noun):
        return Link(clause.actors, way_in.verb, preposition)
    is_near = preposition in {"of", "full of"} or (
        way_in is not None and _belongs_to_last_noun(clause, way_in, preposition, noun)
    )
    return Link(clause.latest if is_near else clause.actors, preposition=preposition)


def _is_means(clause: Clause, way_in: Link, preposition: str, noun: Phrase) -> bool:
    """As in "cuts a cake with a knife" and "drinks water from a bowl"."""
    if way_in.verb in {"eat", "drink"} and preposition in {"from", "out of"}:
        return True
    is_tool = role(noun.text) == "tool" or (role(noun.text) == "body" and noun.determiner in _OWN)
    is_action = way_in.verb not in verbs_of("holding") | verbs_of("posture")
    return preposition == "with" and is_tool and is_action and is_alive(clause.actor)


def _belongs_to_last_noun(clause: Clause, way_in: Link, preposition: str, noun: Phrase) -> bool:
    actor, last, new = role(clause.actor), role(clause.last_noun), role(noun.text)
    is_object = bool(way_in.verb) and not way_in.preposition
    if new == "clothing" and preposition in {"in", "with"}:
        return last == "person" or actor != "person"
    if preposition == "with":
        is_company = is_alive(noun.text) or new == "tool" or noun.determiner in _OWN
        return last != "scene" and not (is_alive(clause.actor) and is_company and last != "person")
    if new == "body" or (way_in.is_having and noun.determiner in _OWN):
        return is_object or way_in.is_having
    if noun.text in {"background", "foreground", "distance", "sky", "air"}:
        return is_object or way_in.is_having
    if last in {"clothing", "scene"} or new == "scene":
        return False
    if way_in.is_having and not is_alive(clause.actor):
        return actor == "scene" or bool(way_in.verb) or new != "surface"
    if last == "body":
        return clause.latest[-1].determiner in _OWN
    if preposition in {"on", "in", "on top of"}:
        return last == "person" or (new in {"surface", "vessel"} and is_alive(clause.actor))
    return is_object and preposition in _PATHS
