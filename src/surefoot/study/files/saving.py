"""Writing files so that a crash or Ctrl-C leaves the old one or the new one, never half."""

import os
import secrets
import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from surefoot.core.errors import InputError


def write_atomically(path: Path, data: bytes) -> None:
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another place, or close the "
            "program that has it open."
        ) from None
    finally:
        if draft.exists():
            draft.unlink()


def write_new(files: Mapping[Path, bytes]) -> None:
    """Write all the files, or none where one would replace something different."""
    for path, data in files.items():
        if path.is_symlink() or (path.exists() and (path.is_dir() or path.read_bytes() != data)):
            raise InputError(f"{path} already exists. Move it away, or choose another name.")
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)


def free_stem(folder: Path, stem: str, endings: Mapping[str, bytes | None]) -> str:
    """A stem under which nothing is overwritten. A file with the same bytes may stay."""

    def free(path: Path, data: bytes | None) -> bool:
        if path.is_symlink():
            return False
        return not path.exists() or (path.is_file() and path.read_bytes() == data)

    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(
        each
        for each in stems
        if all(free(folder / f"{each}{end}", data) for end, data in endings.items())
    )
