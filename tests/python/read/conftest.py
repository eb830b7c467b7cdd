import pytest

from cofacet._read import ReadOptions, read


@pytest.fixture
def read_text(tmp_path):
    """Read text, or bytes, from a file of the given name."""

    def read_it(content, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, ReadOptions(**options))

    return read_it
