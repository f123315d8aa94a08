import pytest

import fgt_jax


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes, exactly as given."""

    def write(content, name="data.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def mentions():
    """Each mention in the data as its words and its labels."""

    def find(data, **options):
        found = []
        for record in fgt_jax.read(data, **options):
            for mention in record["mentions"]:
                words = record.get("tokens", record.get("text"))[mention["start"] : mention["end"]]
                found.append((words if isinstance(words, str) else " ".join(words), *mention["labels"]))
        return found

    return find
