from itertools import count, islice

import pytest

from wssgg_d2.data.records import read_records, write_records


@pytest.fixture
def boxed(toy_run):
    """24 records of shapes with boxes, relations and captions."""
    return list(islice(read_records(toy_run.folder / "shapes/test.jsonl"), 24))


@pytest.fixture
def as_dataset(tmp_path):
    """Write records, and return the value of a DATASETS key for them."""
    numbers = count()

    def as_dataset(graphs):
        path = tmp_path / f"records_{next(numbers)}.jsonl"
        write_records(path, graphs)
        return [path]

    return as_dataset


@pytest.fixture
def quick_options(toy_run, boxed, as_dataset):
    """Six steps of the heads, on the toy run's detector and ungrounded graphs."""
    return [
        *("MODEL.WEIGHTS", toy_run.folder / "detector/model.safetensors"),
        *("DATASETS.IMAGE_ROOT", toy_run.folder / "shapes", "DATASETS.SUPERVISION", "graphs"),
        *("DATASETS.TRAIN", as_dataset(boxed[:16]), "DATASETS.TEST", as_dataset(boxed[16:])),
        *("SOLVER.MAX_ITER", 6, "SOLVER.IMS_PER_BATCH", 4, "MODEL.MATCHER.REFINE_FROM", 3),
    ]


@pytest.fixture
def quick(train_net, quick_options, tmp_path):
    """`quick(*options)` trains with `quick_options`, in a new folder unless it is given one."""
    numbers = count()

    def quick(*options, folder=None):
        return train_net(folder or tmp_path / f"run_{next(numbers)}", *quick_options, *options)

    return quick
