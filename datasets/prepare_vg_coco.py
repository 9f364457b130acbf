"""Write the Visual Genome photos that are also COCO's, with their graphs and COCO's captions.

Topic Scene Graph and most caption-supervised work train on these.
"""

import argparse
import sys
from pathlib import Path

from wssgg_d2.data.catalog import load_dataset
from wssgg_d2.data.formats.reading import read_json
from wssgg_d2.data.formats.visual_genome import ImageData
from wssgg_d2.data.records import write_records
from wssgg_d2.data.sources import datasets_root
from wssgg_d2.structures import InputError


def prepare(source: str, caption_sources: list[str], image_data: Path, output: Path) -> None:
    coco_ids: dict[object, int] = {
        image.photo: image.coco_id
        for image in read_json(image_data, list[ImageData])
        if image.coco_id is not None
    }
    captions = {g.image_id: g.captions for s in caption_sources for g in load_dataset(s).graphs}
    graphs = load_dataset(source).graphs
    shared = [g for g in graphs if g.image_id in coco_ids and coco_ids[g.image_id] in captions]
    if not shared:
        raise InputError(f"{source}: none of its photos has captions in {caption_sources}")
    for graph in shared:
        graph.captions = captions[coco_ids[graph.image_id]]
    write_records(output, shared)
    print(f"{output}: {len(shared):,} of {len(graphs):,} photos")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a Visual Genome or GQA dataset, such as vg150_train")
    parser.add_argument("--output", type=Path, required=True, help="a .jsonl file")
    parser.add_argument(
        "--captions", nargs="+", default=["coco_2017_captions_train", "coco_2017_captions_val"]
    )
    parser.add_argument("--image-data", type=Path, default=datasets_root() / "vg/image_data.json")
    args = parser.parse_args()
    try:
        prepare(args.source, args.captions, args.image_data, args.output)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
