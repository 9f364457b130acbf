import json

import pytest

from wssgg_d2.cli import main


@pytest.fixture
def evaluate(tmp_path):
    """Run the command and return what it saved, or None if it failed. Lists become files."""

    def run(truth, predictions, *options, **more):
        output = tmp_path / "results.json"
        arguments = ["evaluate", "--output", str(output), *options]
        for name, value in {"truth": truth, "predictions": predictions, **more}.items():
            if isinstance(value, list):
                path = tmp_path / f"{name}.jsonl"
                path.write_text("".join(json.dumps(record) + "\n" for record in value))
                value = path
            arguments += [f"--{name}", str(value)]
        return None if main(arguments) else json.loads(output.read_text())

    return run
