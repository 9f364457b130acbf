"""Time and memory of reading Visual Genome at full size, on generated files.

    python benchmarks/datasets.py [--images N] [--only vg150|raw]

The files take 2.5 GB in a temporary folder. Each figure is from a fresh process, imports included.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wssgg_d2.data.formats.visual_genome import CORRUPT_PHOTOS

FULL_SIZE = 108_073
# A photo's share of the published totals, rounded up.
VG150_BOXES, VG150_RELATIONS = 11, 6
RAW_OBJECTS, RAW_RELATIONS, RAW_ATTRIBUTES, RAW_REGIONS = 36, 22, 26, 50

LOAD = "from wssgg_d2.data.catalog import load_dataset as f; import sys; f(sys.argv[1])"
WSSGG = "from wssgg_d2.cli import main; import sys; sys.exit(main())"
PLAIN = (
    "import json, sys, pathlib; "
    "[json.loads(p.read_text()) for p in pathlib.Path(sys.argv[1]).glob('[orai]*.json')]"
)


def image_ids(count: int) -> list[int]:
    return list(itertools.islice((i for i in itertools.count(1) if i not in CORRUPT_PHOTOS), count))


def write_list(path: Path, entries: Iterable[Any]) -> None:
    with open(path, "w") as file:
        for number, entry in enumerate(entries):
            file.write((", " if number else "[") + json.dumps(entry))
        file.write("]")


def write_image_data(folder: Path, count: int) -> None:
    ids = sorted([*image_ids(count), *CORRUPT_PHOTOS])
    entries = ({"image_id": i, "width": 800, "height": 600, "coco_id": None} for i in ids)
    write_list(folder / "image_data.json", entries)


def write_vg150(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    boxes = rng.integers(1, 2 * VG150_BOXES, count)
    relations = rng.integers(0, 2 * VG150_RELATIONS + 1, count)
    total = boxes.sum()
    with h5py.File(folder / "VG-SGG-with-attri.h5", "w") as file:
        for kind, counts in ("box", boxes), ("rel", relations):
            file[f"img_to_first_{kind}"] = np.where(counts, counts.cumsum() - counts, -1)
            file[f"img_to_last_{kind}"] = np.where(counts, counts.cumsum() - 1, -1)
        file["split"] = np.where(np.arange(count) < int(0.7 * count), 0, 2)
        centres, sides = rng.integers(200, 700, (total, 2)), rng.integers(2, 400, (total, 2))
        file["boxes_1024"] = np.hstack([centres, sides]).astype(np.int32)
        file["labels"] = rng.integers(1, 151, (total, 1))
        file["attributes"] = rng.integers(1, 201, (total, 10)) * (rng.random((total, 10)) < 0.07)
        owners = np.repeat(np.arange(count), relations)
        offsets = rng.integers(0, boxes[owners, None], (len(owners), 2))
        file["relationships"] = (boxes.cumsum() - boxes)[owners, None] + offsets
        file["predicates"] = rng.integers(1, 51, (len(owners), 1))
    sizes = {"label": 150, "predicate": 50, "attribute": 200}
    names = {f"idx_to_{k}": {i: f"{k} {i}" for i in range(1, n + 1)} for k, n in sizes.items()}
    (folder / "VG-SGG-dicts-with-attri.json").write_text(json.dumps(names))


def write_descriptions(folder: Path, count: int) -> None:
    box = {"x": 421, "y": 157, "width": 182, "height": 139}

    def regions(image_id: int) -> list[dict[str, Any]]:
        ids = range(image_id * RAW_REGIONS, (image_id + 1) * RAW_REGIONS)
        return [
            {"region_id": n, "image_id": image_id, "phrase": f"a thing beside thing {n}", **box}
            for n in ids
        ]

    entries = ({"regions": regions(i), "id": i} for i in image_ids(count))
    write_list(folder / "region_descriptions.json", entries)


def write_raw(folder: Path, count: int) -> None:
    rng = random.Random(0)
    # As many distinct names as the real files have, and coordinates too large for Python to share.
    things = [
        {"names": [f"thing {n}"], "synsets": ["thing.n.01"]}
        | {key: rng.randrange(257, 300) for key in "xywh"}
        for n in range(80_000)
    ]

    def thing(image_id: int, index: int) -> dict[str, Any]:
        object_id = image_id * RAW_OBJECTS + index % RAW_OBJECTS
        return {"object_id": object_id, **things[object_id % len(things)]}

    def relationship(image_id: int, index: int) -> dict[str, Any]:
        return {
            "predicate": f"Verb {rng.randrange(40_000)}",
            "relationship_id": image_id * RAW_RELATIONS + index,
            "synsets": ["along.r.01"],
            "subject": thing(image_id, index),
            "object": thing(image_id, index * 7 + 1),
        }

    def attributed(image_id: int, index: int) -> dict[str, Any]:
        words = {"attributes": [f"quality {rng.randrange(60_000)}"]}
        return thing(image_id, index) | (words if index < RAW_ATTRIBUTES else {})

    files: list[tuple[str, Callable[[int, int], Any], int]] = [
        ("objects", thing, RAW_OBJECTS),
        ("relationships", relationship, RAW_RELATIONS),
        ("attributes", attributed, RAW_OBJECTS),
    ]
    for key, make, each in files:
        entries = (
            {"image_id": i, key: [make(i, n) for n in range(each)]} for i in image_ids(count)
        )
        write_list(folder / f"{key}.json", entries)


def generate(write: Callable[[Path, int], None], folder: Path, count: int) -> None:
    """In a process of its own, as a child's peak memory starts from its parent's."""
    process = multiprocessing.Process(target=write, args=(folder, count))
    process.start()
    process.join()


def measure(title: str, *arguments: object) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-c", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{title}: failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    gigabytes = usage.ru_maxrss * 1024 / 1e9  # Linux counts in KiB.
    print(f"{title:<46}{wall:7.1f} s{cpu:7.1f} s CPU{gigabytes:7.2f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=FULL_SIZE)
    parser.add_argument("--only", choices=["vg150", "raw"])
    parser.add_argument("--baseline", action="store_true", help="json.loads too; needs 15 GB")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        vg150 = f"{folder}/VG-SGG-with-attri.h5:all"
        generate(write_image_data, folder, args.images)
        if args.only != "raw":
            generate(write_vg150, folder, args.images)
            measure("VG150, load every image", LOAD, vg150)
        generate(write_descriptions, folder, args.images)
        if args.only != "raw":
            measure("VG150, with region descriptions", LOAD, vg150)
        if args.only != "vg150":
            generate(write_raw, folder, args.images)
            size = sum(path.stat().st_size for path in folder.glob("*.json")) / 1e9
            for output in "records.jsonl", "coco.json":
                title = f"Raw VG ({size:.1f} GB), convert to {output}"
                measure(
                    title, WSSGG, "dataset", "convert", folder, "--output", folder / "x" / output
                )
            if args.baseline:
                measure("Raw VG, json.loads alone", PLAIN, folder)


if __name__ == "__main__":
    main()
