"""CPU time to draw each record of a file, not counting reading the photo or saving."""

import argparse
import time
from pathlib import Path
from statistics import median

from wssgg_d2.data.photos import read_photo
from wssgg_d2.data.records import read_records
from wssgg_d2.visualization import draw_scene_graph


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path)
    parser.add_argument("images", type=Path)
    args = parser.parse_args()
    times = []
    for graph in read_records(args.records):
        photo = read_photo(args.images / graph.name)
        start = time.process_time()
        draw_scene_graph(photo, graph)
        times.append(1000 * (time.process_time() - start))
    print(f"{len(times)} pictures: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
