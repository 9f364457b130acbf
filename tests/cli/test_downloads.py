"""The hub, as a mock."""

import httpx
import huggingface_hub
import pytest
from huggingface_hub import constants
from huggingface_hub.utils._http import default_client_factory

from wssgg_d2.data.hub import hub_file
from wssgg_d2.structures import InputError

REVISION = "a" * 40


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr("time.sleep", lambda seconds: None)

    def serve(answer):
        transport = httpx.MockTransport(answer)
        huggingface_hub.set_client_factory(lambda: httpx.Client(transport=transport))

    yield serve
    huggingface_hub.set_client_factory(default_client_factory)


def a_file(request):
    headers = {"X-Repo-Commit": REVISION, "ETag": '"1"', "X-HF-Warning": "tokens; Please log in."}
    return httpx.Response(200, headers=headers, content=b"weights")


def no_network(request):
    raise httpx.ConnectError("no network")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_file_is_fetched_quietly_and_only_once(name, serve, capfd, caplog):
    serve(a_file)
    path = hub_file("maker/model", name, REVISION)
    serve(lambda request: pytest.fail(f"asked for {request.url}"))
    assert hub_file("maker/model", name, REVISION) == path
    assert path.read_bytes() == b"weights"
    assert capfd.readouterr().err == "" and not caplog.get_records("call")


def test_without_a_network_the_message_says_how_to_get_the_files(serve, capfd):
    serve(no_network)
    with pytest.raises(InputError, match=f"`hf download maker/model --revision {REVISION}`"):
        hub_file("maker/model", "model.safetensors", REVISION)
    assert capfd.readouterr().err == ""
