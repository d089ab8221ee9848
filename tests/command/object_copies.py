"""Thousands of distinct objects for the price of one compile: copies with a new identity and function name."""

import ctypes
import struct

NAME = b"copy_00000"
PARCEL = struct.Struct("<8sQQII")  # magic, format, identity, kept function, size: src/format/parcel.c

zstd = ctypes.CDLL("libzstd.so.1")
for function in (zstd.ZSTD_getFrameContentSize, zstd.ZSTD_decompress, zstd.ZSTD_compress):
    function.restype = ctypes.c_size_t


def convert(function, room, data, *more):
    size = function(room, ctypes.c_size_t(len(room)), data, ctypes.c_size_t(len(data)), *more)
    assert size <= len(room), "zstd failed"
    return ctypes.string_at(room, size)


def place_of_section(elf, name):
    """Where the section's header has its offset and size."""
    table, count, names_index = struct.unpack_from("<Q12xHH", elf, 40)
    (names,) = struct.unpack_from("<Q", elf, table + 64 * names_index + 24)
    (header,) = [at for at in range(table, table + 64 * count, 64)
                 if elf.startswith(name + b"\0", names + struct.unpack_from("<I", elf, at)[0])]
    return header + 24


def copies_of(elf, count):
    place = place_of_section(elf, b".llscope")
    start, size = struct.unpack_from("<QQ", elf, place)
    magic, version, identity, _, _ = PARCEL.unpack_from(elf, start)
    packed = elf[start + PARCEL.size:start + size]
    room = ctypes.create_string_buffer(2 * zstd.ZSTD_getFrameContentSize(packed, ctypes.c_size_t(len(packed))))
    unit = convert(zstd.ZSTD_decompress, room, packed)
    for number in range(count):
        # Identities are odd, and this keeps the count of their digits.
        own = identity ^ (number * 0x9e3779b1 % 2 ** 32) << 1
        old, new = struct.pack("<Q", identity), struct.pack("<Q", own)
        name = b"copy_%05d" % number
        packed = convert(zstd.ZSTD_compress, room, unit.replace(old, new, 1).replace(NAME, name), -5)
        copy = bytearray(elf.replace(old, new).replace(b"%x" % identity, b"%x" % own).replace(NAME, name))
        struct.pack_into("<QQ", copy, place, len(copy), PARCEL.size + len(packed))
        copy += PARCEL.pack(magic, version, own, 0, len(packed)) + packed
        yield copy


def write_archive(path, members):
    with open(path, "wb") as archive:
        archive.write(b"!<arch>\n")
        for number, member in enumerate(members):
            archive.write(f"{f'{number}.o/':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(member):<10}`\n".encode())
            archive.write(member + b"\n" * (len(member) % 2))
