"""The largest inputs that the reader takes. docs/files.md states them."""

MAX_COLUMNS = 200_000
MAX_SPARSE_POINTS = 50_000_000
MAX_DENSIFIED_CELLS = 1_000_000_000
# A compressed file may unpack to this size, and beyond it to this multiple of its own.
UNPACKED_BYTES = 2**30
UNPACKED_RATIO = 200


def check_columns(name: str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise ValueError(
            f"{name} has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Each row should be one point."
        )


def check_unpacked_size(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(UNPACKED_BYTES, UNPACKED_RATIO * packed):
        raise ValueError(
            f"{name} unpacks to over {UNPACKED_BYTES / 2**30:g} GiB and over {UNPACKED_RATIO} "
            "times its size, which is the limit. Save it without compression."
        )
