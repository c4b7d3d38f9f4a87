import errno
import shlex
import shutil

import huggingface_hub
import numpy as np
import pytest

from personajudge.cache import Cache
from personajudge.core.errors import SetupError
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.embedded.weights import EMBEDDING, ENTAILMENT, locate
from personajudge.core.models.settings import EngineSettings

PAIR = ("Mina has a greyhound.", "Mina has a dog.")


@pytest.fixture(autouse=True)
def no_named_folder(monkeypatch):
    monkeypatch.delenv("PERSONAJUDGE_MODEL_DIR", raising=False)


@pytest.fixture
def fresh():
    with Cache() as cache:
        yield lambda **settings: EmbeddedModels(EngineSettings(**settings), cache)


@pytest.fixture
def folder(tmp_path):
    """A model folder, as `hf download --local-dir` lays it out."""
    for model in (EMBEDDING, ENTAILMENT):
        for name, path in locate(model, None).items():
            link = tmp_path / "my models" / model.folder / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
    return tmp_path / "my models"


def stub_hub(monkeypatch, *, copy=None, download=None):
    def refuse(*_arguments, **_options):
        pytest.fail("the hub was asked")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", copy or (lambda *_, **__: None))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download or refuse)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)


@pytest.mark.models
def test_a_local_folder_gives_the_same_results_without_the_hub(models, fresh, folder, monkeypatch):
    vectors, inferences = models.embed(PAIR), models.infer([PAIR])
    stub_hub(monkeypatch)
    local = fresh(model_dir=folder)
    assert np.array_equal(local.embed(PAIR), vectors)
    np.testing.assert_allclose(local.infer([PAIR]), inferences, atol=0.002)


@pytest.mark.models
def test_the_option_wins_over_the_variable(fresh, tmp_path, monkeypatch):
    monkeypatch.setenv("PERSONAJUDGE_MODEL_DIR", str(tmp_path / "from-variable"))
    with pytest.raises(SetupError, match="from-variable"):
        fresh().embed(PAIR)
    with pytest.raises(SetupError, match="from-option"):
        fresh(model_dir=tmp_path / "from-option").embed(PAIR)


@pytest.mark.parametrize("content", [None, "{}"], ids=["missing", "another file"])
@pytest.mark.models
def test_a_bad_file_in_the_folder_is_named_with_the_command_that_fetches_it(folder, content):
    bad = folder / EMBEDDING.folder / "tokenizer.json"
    bad.unlink()
    if content:
        bad.write_text(content)
    with pytest.raises(SetupError) as caught:
        locate(EMBEDDING, folder)
    assert str(bad) in caught.value.problem
    command = shlex.split(caught.value.fix.splitlines()[-1])
    assert command[-4:] == ["--revision", EMBEDDING.revision, "--local-dir", str(bad.parent)]


@pytest.mark.slow
def test_offline_with_no_copy_says_what_to_do(cli, write, tmp_path):
    gold, run = write("gold.json", [PAIR[0]]), write("run.json", [PAIR[1]])
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    done = cli("score", "--gold", gold, run, env=offline)
    assert (done.returncode, done.stdout) == (2, "")
    for part in ("offline mode is on", "--model-dir", EMBEDDING.revision, ENTAILMENT.revision):
        assert part in done.stderr
    assert "Traceback" not in done.stderr
    assert "Downloading" not in done.stderr


@pytest.mark.models
def test_a_downloaded_model_is_not_asked_for_again(monkeypatch):
    first = locate(EMBEDDING, None)
    stub_hub(monkeypatch, copy=huggingface_hub.try_to_load_from_cache)
    assert locate(EMBEDDING, None) == first


def test_a_download_is_pinned_announced_and_checked(monkeypatch, write, caplog):
    revisions = set()

    def download(_repository, name, revision):
        revisions.add(revision)
        assert huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY
        return write(name, "a proxy's error page")

    stub_hub(monkeypatch, download=download)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", False)
    with caplog.at_level("INFO", "personajudge"), pytest.raises(SetupError, match="not the file"):
        locate(EMBEDDING, None)
    assert revisions == {EMBEDDING.revision}
    assert "24 MB" in caplog.text
    assert not huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY


def test_a_failed_download_names_its_cause(monkeypatch):
    def download(*_arguments, **_options):
        raise OSError(errno.ENOSPC, "No space left on device")

    stub_hub(monkeypatch, download=download)
    with pytest.raises(SetupError, match="No space left"):
        locate(EMBEDDING, None)


@pytest.mark.models
def test_a_damaged_copy_is_named(fresh, monkeypatch, tmp_path, write):
    shutil.copy(locate(EMBEDDING, None)["tokenizer.json"], tmp_path)
    damaged = write("onnx/model_quantized.onnx", "cut short")
    stub_hub(monkeypatch, copy=lambda _repository, name, revision: str(tmp_path / name))
    with pytest.raises(SetupError) as caught:
        fresh().embed(PAIR)
    assert f"delete {damaged}" in caught.value.fix
