import numpy as np
import pytest

from wssgg_d2.modeling.wsgm.label_vectors import LabelVectors
from wssgg_d2.structures import InputError, Vocabulary
from wssgg_d2.text.word_vectors import label_vectors

GLOVE = "hot 1 0\n. . . 7 7\ndog 0 3\ndog @home 9 9\ncafé 2 2\n"


@pytest.mark.parametrize(
    "saved",
    [
        GLOVE.encode(),
        GLOVE.replace("\n", "\r\n").encode("utf-8-sig"),
        f"5 2\n{GLOVE}\n\n".replace(" ", "\t").encode(),
    ],
)
def test_a_label_is_the_mean_of_its_known_words(tmp_path, saved):
    (path := tmp_path / "glove.txt").write_bytes(saved)
    vectors = label_vectors(["Hot_dog", "odd dog", "café", "odd"], str(path))
    assert vectors.tolist() == [[0.5, 1.5], [0, 3], [2, 2], [0, 0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no such file"),
        ("cat 1 2\n", "none of hot dog"),
        ("hot 1 2\ndog 1", "line 2 is cut short"),
        ("hot nan 2\n", "line 1 is cut short or damaged"),
        ("hot 1,5 2,5\n", "line 1 is not a word and numbers"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, cause):
    path = tmp_path / "glove.txt"
    if text:
        path.write_text(text)
    with pytest.raises(InputError, match=f"glove.txt: .*{cause}"):
        label_vectors(["hot dog"], str(path))


def test_labels_without_their_own_vectors_still_differ_and_sizes_must_agree(tmp_path):
    (path := tmp_path / "glove.txt").write_text("dog 1 2 6\ncat 1 2 6\n")
    labels = Vocabulary(["dog", "cat", "wug", "dax"]), Vocabulary(["near"])
    words = LabelVectors(*labels, 3, str(path))
    words.fill()
    assert len(words.nouns.unique(dim=0)) == 5
    with pytest.raises(InputError, match=r"have 3 numbers, but MODEL\.WSGM\.WORD_SIZE is 200"):
        LabelVectors(*labels, 200, str(path)).fill()


def test_spacys_vectors_put_like_things_together():
    pytest.importorskip("en_core_web_md")
    vectors = label_vectors(["sheep", "horse", "laptop"], "en_core_web_md")
    sheep, horse, laptop = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert sheep @ horse > sheep @ laptop
