import pytest

from surefoot.study.files.document import Study


@pytest.fixture
def read(tmp_path):
    """Reads `content`, or for None the file that is there, as a study of that `kind` would."""

    def table(content, file="t.csv", kind="ranking", wanted=(), **source):
        if content is not None:
            (tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return Study(tmp_path / "s.toml", f'kind = "{kind}"').table(
            {"file": file, **source}, wanted
        )

    return table
