"""The engine's wheel, which the Blender extension carries."""

import zipfile
from importlib.metadata import PathDistribution

from build_extension import engine_wheel

TAG = "cp311-abi3-linux_x86_64"
KERNEL = {"velora_core/kernel/scalar_unit.abi3.so": b"machine code"}


def test_it_names_itself_and_records_every_file(tmp_path):
    path = tmp_path / "engine.whl"
    path.write_bytes(engine_wheel("1.2.3", TAG, KERNEL))
    with zipfile.ZipFile(path) as archive:
        found = PathDistribution(zipfile.Path(archive, "velora_core-1.2.3.dist-info/"))
        assert (found.name, found.version, found.requires) == ("velora-core", "1.2.3", None)
        assert f"Tag: {TAG}" in found.read_text("WHEEL").splitlines()
        recorded = {file.as_posix() for file in found.files}
        assert recorded == {entry.filename for entry in archive.infolist() if not entry.is_dir()}
        assert recorded >= {*KERNEL, "velora_core/__init__.py"}


def test_the_same_files_give_the_same_bytes(tmp_path):
    path = tmp_path / "engine.whl"
    path.write_bytes(engine_wheel("1.2.3", TAG, KERNEL))
    with zipfile.ZipFile(path) as archive:
        assert {entry.date_time[:3] for entry in archive.infolist()} == {(1980, 1, 1)}
    assert engine_wheel("1.2.3", TAG, KERNEL) == path.read_bytes()
