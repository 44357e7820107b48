"""Record batches, well formed or with one field forged."""

import gzip
import hashlib
import struct
from collections.abc import Sequence
from typing import Any

from kafka.record.default_records import DefaultRecordBatchBuilder
from kafka.record.util import calc_crc32c

from harness.differential.protocol import Struct
from harness.records import now

# Both brokers get the same times, recent enough to be safe from retention.
EPOCH = now() - 3_600_000

GZIP, ZSTD = 1, 4
LOG_APPEND_TIME = 0x08
TRANSACTIONAL = 0x10
CONTROL = 0x20

_HEADER = struct.Struct(">qiibIhiqqqhii")
_FIELDS = (
    *("base_offset", "length", "leader_epoch", "magic", "crc", "attributes", "last_offset_delta"),
    *("base_timestamp", "max_timestamp", "producer_id", "producer_epoch", "base_sequence", "count"),
)
_CRC_FROM = 21


def batch(
    count: int = 1,
    *,
    codec: int = 0,
    key: bytes | None = b"key",
    value: bytes | None = b"value",
    times: Sequence[int] = (),
    offsets: Sequence[int] = (),
    **forged: int,
) -> bytes:
    """`times` count from EPOCH. `forged` replaces header fields, and the CRC is right unless it is one."""
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 1 << 30)
    for number in range(len(times) or len(offsets) or count):
        offset = offsets[number] if offsets else number
        builder.append(offset, EPOCH + (times[number] if times else 0), key, value, [])
    built = bytes(builder.build())
    header = dict(zip(_FIELDS, _HEADER.unpack_from(built), strict=True)) | forged
    records = built[_HEADER.size :]
    if "crc" not in forged:
        header["crc"] = calc_crc32c(_HEADER.pack(*header.values())[_CRC_FROM:] + records)
    return _HEADER.pack(*header.values()) + records


def describe_batches(content: bytes) -> list[dict[str, Any]]:
    """The whole batches, without what depends on the broker's clock. A gzip header has a time in it too."""
    found: list[dict[str, Any]] = []
    while len(content) >= _HEADER.size:
        header = Struct(zip(_FIELDS, _HEADER.unpack_from(content), strict=True))
        whole, content = content[: 12 + header.length], content[12 + header.length :]
        if len(whole) < 12 + header.length:
            break
        assert header.pop("crc") == calc_crc32c(whole[_CRC_FROM:])
        records = whole[_HEADER.size :]
        header["content"] = hashlib.md5(
            gzip.decompress(records) if header.attributes & 7 == GZIP else records
        ).hexdigest()
        if header.attributes & (CONTROL | LOG_APPEND_TIME):
            del header["base_timestamp"], header["max_timestamp"]
        found.append(header)
    return found
