import pytest


@pytest.fixture
def write(tmp_path):
    """Save text as UTF-8, or bytes as they are, and give the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
