"""Training and the demo on a tiny random OWL-ViT, with no hub."""

import json
import string

import pytest
import torch
from safetensors.torch import load_file

from wssgg_d2.data.records import read_records
from wssgg_d2.engine.model_file import ModelFile


@pytest.fixture
def on_owl_vit(tmp_path):
    from transformers import OwlViTConfig, OwlViTForObjectDetection

    tokens = ["!", *(c + end for c in string.ascii_lowercase for end in ("", "</w>"))]
    tokens += ["<|startoftext|>", "<|endoftext|>"]
    size = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    size |= {"num_hidden_layers": 1}
    config = OwlViTConfig(
        text_config={**size, "vocab_size": len(tokens), "max_position_embeddings": 32},
        vision_config={**size, "image_size": 64, "patch_size": 16},
        projection_dim=16,
    )
    torch.manual_seed(0)
    network, folder = OwlViTForObjectDetection(config), tmp_path / "owl"
    for parameter in network.parameters():
        parameter.detach().normal_(std=0.2)
    network.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    (folder / "tokenizer_config.json").write_text(json.dumps({"pad_token": "!"}))
    return (
        *("MODEL.REGIONS.EXTRACTOR", "OwlViT", "MODEL.OWL_VIT.NAME", folder),
        *("MODEL.WEIGHTS", "", "DETECTOR_STAGE", [], "MODEL.REGIONS.PRECISION", "float32"),
    )


def test_the_model_file_names_its_extractor_and_takes_new_words(
    on_owl_vit, quick, toy_run, run_command, tmp_path
):
    run = quick(*on_owl_vit)
    assert quick("--eval-only", *on_owl_vit, "MODEL.WEIGHTS", run.model).results == run.results
    assert not any(name.startswith("extractor") for name in ModelFile.read(run.model).weights)

    demo = "demo", "--weights", run.model, "--input", toy_run.folder / "shapes/test/0.png"
    words = "--objects", "Blob,Dot", "--predicates", "Floats Over", "--top", 3
    assert run_command(*demo, *words, "--output", tmp_path / "demo").err == ""
    (graph,) = read_records(tmp_path / "demo/graphs.jsonl")
    assert {o.label for o in graph.objects} <= {"Blob", "Dot"}
    assert [r.predicate for r in graph.relations] == ["Floats Over"] * 3

    (tmp_path / "owl/merges.txt").unlink()
    assert run_command(*demo, "--output", tmp_path).error.endswith("merges.txt: no such file")


def test_the_cache_changes_no_more_than_rounding(on_owl_vit, quick, tmp_path):
    cached = "REGION_CACHE.ENABLED", True, "REGION_CACHE.DIR", tmp_path / "cache"
    plain, filling, reading = (quick(*on_owl_vit, *options) for options in ((), cached, cached))
    assert filling.weights == reading.weights
    weights = [ModelFile.read(run.model).weights for run in (plain, reading)]
    torch.testing.assert_close(*weights, atol=2e-3, rtol=0)


def test_fewer_candidates_make_a_smaller_cache_of_their_own(on_owl_vit, quick, tmp_path):
    cached = *on_owl_vit, "REGION_CACHE.ENABLED", True, "REGION_CACHE.DIR", tmp_path / "cache"
    for candidates in (16, 4):
        assert quick(*cached, "MODEL.REGIONS.CANDIDATES", candidates).results["images"] == 8
    entries = (next(folder.rglob("*.safetensors")) for folder in (tmp_path / "cache").iterdir())
    assert sorted(len(load_file(entry)["boxes"]) for entry in entries) == [4, 16]
