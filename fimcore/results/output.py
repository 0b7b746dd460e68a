"""Where results are written: the format that a name asks for, and all-or-nothing files."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, TypeAlias, cast

from fimcore import checks
from fimcore.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

FORMATS = ("fimi", "csv", "tsv", "jsonl", "parquet")
_FORMAT_OF_SUFFIX = {
    **dict.fromkeys(("", ".txt", ".dat", ".out"), "fimi"),
    ".ndjson": "jsonl",
    **{f".{format}": format for format in FORMATS},
}
# Names for a file that is already open, as in `-o /dev/stdout >> log`, which must not be replaced.
_OPEN_FILE_NAMES = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")
# Results are large and repetitive: the quickest level already takes most of the bulk.
_GZIP_LEVEL = 1


def as_path(path: object) -> str:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path) or not str(path):
        raise InputError(f"path must be the name of a file, not {path!r}.")
    return os.path.expanduser(path)


def format_of(path: PathLike, format: str | None) -> str:
    if format is not None:
        return checks.one_of("format", format, FORMATS)
    suffix = _suffix(path)
    if suffix not in _FORMAT_OF_SUFFIX:
        raise InputError(
            f"The suffix {suffix} names no format that fimcore writes. End the name in .txt, .csv, "
            f".tsv, .jsonl or .parquet, or give the format: {', '.join(FORMATS)}."
        )
    return _FORMAT_OF_SUFFIX[suffix]


def names_text(path: PathLike) -> bool:
    """Whether the name has a suffix that promises text."""
    suffix = _suffix(path)
    return suffix == ".json" or (suffix in _FORMAT_OF_SUFFIX and suffix not in ("", ".parquet"))


def _suffix(path: PathLike) -> str:
    return os.path.splitext(as_path(path).lower().removesuffix(".gz"))[1]


@contextlib.contextmanager
def open_output(path: PathLike, format: str) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error.

    A device or a pipe is written to directly. Text under a name ending in .gz is compressed.
    """
    path = as_path(path)
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(_open(path))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        if path.lower().endswith(".gz") and format != "parquet":
            import gzip

            packed = gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
            file = cast(BinaryIO, stack.enter_context(packed))
        yield file


def _open(path: str) -> contextlib.AbstractContextManager[BinaryIO]:
    if os.path.abspath(path).startswith(_OPEN_FILE_NAMES):
        return open(path, "ab")
    try:
        old = os.stat(path)
    except FileNotFoundError:
        return _replacement(path, None)
    if not stat.S_ISREG(old.st_mode):
        return open(path, "wb")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    return _replacement(path, stat.S_IMODE(old.st_mode))


@contextlib.contextmanager
def _replacement(path: str, old_mode: int | None) -> Iterator[BinaryIO]:
    target = os.path.realpath(path)  # a link stays a link
    temporary = os.path.join(os.path.dirname(target), f".fimcore-{os.urandom(8).hex()}.tmp")
    mode = 0o666 if old_mode is None else old_mode
    try:
        # An opener written in Python would lose the descriptor to Ctrl-C.
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            if old_mode is not None:
                # Or a power cut could leave neither the old contents nor the new.
                file.flush()
                os.fsync(file.fileno())
                os.chmod(temporary, old_mode)
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise
