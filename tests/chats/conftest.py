import zipfile

import pytest

from personajudge.core.readers.chats import export_files


@pytest.fixture(params=["whole", "streamed"])
def either_parser(request, monkeypatch):
    """Small files go through the parser of large ones too."""
    if request.param == "streamed":
        monkeypatch.setattr(export_files, "STREAMED_FROM_BYTES", 1)


@pytest.fixture
def zipped(tmp_path):
    def pack(folder):
        path = tmp_path / "export.zip"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in folder.rglob("*"):
                archive.write(file, file.relative_to(folder))
        return path

    return pack
