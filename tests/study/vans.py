"""The frozen format-1 studies, which other tests copy and change."""

import shutil
from pathlib import Path

FROZEN = Path(__file__).with_name("format-1")


def vans(folder, kind="ranking", old="", new=""):
    """Copy one study and its table to `folder`, with `old` replaced by `new`."""
    text = (FROZEN / f"{kind}.toml").read_text()
    assert old in text
    shutil.copy(FROZEN / "vans.csv", folder)
    (folder / "study.toml").write_text(text.replace(old, new, 1))
    return folder / "study.toml"
