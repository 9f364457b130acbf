"""The whole picture: what it shows of a graph, and how its parts are put together."""

from PIL import Image

from ..structures import Relation, SceneGraph
from .boxes import draw_boxes, standard_scale
from .diagram import Node, draw_diagram
from .names import object_names, one_line, ranked_relations
from .painting import INK, MUTED, PALETTE, PANEL, PAPER, fill_rounded, font, wrap, write

MOST_RELATIONS = 12
_MARGIN, _PADDING, _MOST_GROWTH = 16, 36, 1.6
_NARROWEST_PANEL, _DIAGRAM_WIDTH, _LOWEST_ROOM = 480, 760, 480
_TEXT, _LINE, _MOST_CAPTIONS, _LONGEST_CAPTION = 21, 32, 5, 200


def draw_scene_graph(photo: Image.Image, graph: SceneGraph) -> Image.Image:
    """The photo with its objects' boxes, and beside it the graph in the same colours.

    Of a large graph it shows the best-scored relations, and says how much is left out.
    """
    nodes, relations = select(graph)
    scale = standard_scale(photo)
    if nodes:
        room = _DIAGRAM_WIDTH, max(photo.height * scale - 2 * _PADDING, _LOWEST_ROOM)
        right = draw_diagram(nodes, relations, room)
    elif graph.captions:
        right = _paragraphs(graph.captions[:_MOST_CAPTIONS], _NARROWEST_PANEL, INK, PANEL)
    else:
        right = _paragraphs(["nothing found"], _NARROWEST_PANEL - 2 * _PADDING, MUTED, PANEL)

    # The photo grows, within reason, to stay level with a tall graph.
    level = (right.height + 2 * _PADDING) / photo.height
    boxed = [(node, box) for i, node in nodes.items() if (box := graph.objects[i].box)]
    left = draw_boxes(photo, boxed, level if scale < level < _MOST_GROWTH * scale else scale)

    panel_left = left.width + 2 * _MARGIN
    panel_right = panel_left + max(right.width + 2 * _PADDING, _NARROWEST_PANEL)
    bottom = _MARGIN + max(left.height, right.height + 2 * _PADDING)
    notes = [graph.caption, omissions(graph, len(nodes), len(relations))]
    footer = _paragraphs([note for note in notes if note], panel_right - _MARGIN, MUTED, PAPER)

    picture = Image.new("RGB", (panel_right + _MARGIN, bottom + footer.height + _MARGIN), PAPER)
    fill_rounded(picture, (_MARGIN, _MARGIN, _MARGIN + left.width, bottom), 0, PANEL)
    picture.paste(left, (_MARGIN, (_MARGIN + bottom - left.height) // 2))
    fill_rounded(picture, (panel_left, _MARGIN, panel_right, bottom), 12, PANEL)
    corner = (panel_left + panel_right - right.width) // 2, (_MARGIN + bottom - right.height) // 2
    picture.paste(right, corner)
    picture.paste(footer, (_MARGIN, bottom + _MARGIN // 2))
    return picture


def select(graph: SceneGraph) -> tuple[dict[int, Node], list[Relation]]:
    """The best distinct relations and their objects; if those are all, the other objects too."""
    distinct = _distinct_relations(graph)
    relations = distinct[:MOST_RELATIONS]
    related = {index for r in relations for index in (r.subject, r.object)}
    names = object_names(graph)
    shown = [index for index in names if index in related or len(distinct) == len(relations)]
    return {i: Node(names[i], c) for i, c in zip(shown, PALETTE, strict=False)}, relations


def omissions(graph: SceneGraph, objects_shown: int, relations_shown: int) -> str:
    counts = {
        "relation": len(_distinct_relations(graph)) - relations_shown,
        "object": len(graph.objects) - objects_shown,
    }
    parts = [f"{n} more {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n]
    return " and ".join(parts) + " not shown" if parts else ""


def _distinct_relations(graph: SceneGraph) -> list[Relation]:
    best: dict[tuple[int, str, int], Relation] = {}
    for relation in ranked_relations(graph):
        best.setdefault((relation.subject, relation.predicate, relation.object), relation)
    return list(best.values())


def _paragraphs(texts: list[str], width: int, colour: str, background: str) -> Image.Image:
    """Centred lines of text, half a line between paragraphs."""
    face, gap = font(_TEXT), _LINE // 2
    paragraphs = [wrap(one_line(text, _LONGEST_CAPTION), face, width) for text in texts]
    image = Image.new("RGB", (width, sum(len(p) * _LINE + gap for p in paragraphs)), background)
    y = (gap + _LINE) // 2
    for lines in paragraphs:
        for line in lines:
            write(image, (width / 2, y), line, face, colour)
            y += _LINE
        y += gap
    return image
