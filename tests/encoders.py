"""Chunks in codecs that h5py cannot write without a plugin."""

import ctypes
import itertools
import struct

import numpy as np

BLOSC, LZ4, BITSHUFFLE, ZSTD = 32001, 32004, 32008, 32015


def add_encoded(file, name, values, chunks, encode, **filter_):
    """h5py stores the chunks as they are, and so needs no plugin."""
    data = file.create_dataset(
        name, values.shape, values.dtype, chunks=chunks, allow_unknown_filter=True, **filter_
    )
    starts = (range(0, length, size) for length, size in zip(values.shape, chunks, strict=True))
    for corner in itertools.product(*starts):
        part = values[tuple(map(slice, corner, np.add(corner, chunks)))]
        chunk = np.zeros(chunks, values.dtype)
        chunk[tuple(map(slice, part.shape))] = part
        data.id.write_direct_chunk(corner, encode(chunk.ravel()))
    return data


def lz4_frame(chunk, blocks, block_bytes):
    library, frame = (
        ctypes.CDLL("liblz4.so.1"),
        struct.pack(">QI", chunk.nbytes, block_bytes),
    )
    for block in blocks:
        packed = ctypes.create_string_buffer(2 * len(block) + 64)
        size = library.LZ4_compress_default(block, packed, len(block), len(packed))
        frame += struct.pack(">I", size) + packed[:size]
    return frame


def bit_rows(block):
    bits = np.unpackbits(block.view("u1").reshape(block.size, -1), axis=1, bitorder="little")
    return np.packbits(bits.T, axis=1, bitorder="little").tobytes()


def bitshuffle_blocks(chunk):
    """The default size of block, which is 8 KiB."""
    whole, size = chunk[: chunk.size // 8 * 8], 8192 // chunk.itemsize
    return [bit_rows(whole[at : at + size]) for at in range(0, whole.size, size)], chunk[
        whole.size :
    ].tobytes()


def with_lz4(chunk):
    return lz4_frame(chunk, [chunk.tobytes()], chunk.nbytes)


def with_bitshuffle(chunk):
    blocks, rest = bitshuffle_blocks(chunk)
    return b"".join(blocks) + rest


def with_bitshuffle_and_lz4(chunk):
    blocks, rest = bitshuffle_blocks(chunk)
    return lz4_frame(chunk, blocks, 8192) + rest


def with_blosc(chunk):
    library, packed = (
        ctypes.CDLL("libblosc.so.1"),
        ctypes.create_string_buffer(chunk.nbytes + 16),
    )
    width, size, room, block = map(ctypes.c_size_t, (chunk.itemsize, chunk.nbytes, len(packed), 0))
    return packed[
        : library.blosc_compress_ctx(5, 1, width, size, chunk.tobytes(), packed, room, b"lz4", block, 1)
    ]


def with_zstd(chunk):
    library, packed = ctypes.CDLL("libzstd.so.1"), ctypes.create_string_buffer(2 * chunk.nbytes + 64)
    room, size = ctypes.c_size_t(len(packed)), ctypes.c_size_t(chunk.nbytes)
    return packed[: library.ZSTD_compress(packed, room, chunk.tobytes(), size, 1)]


# Each one's encoder, its filter, and the filter's settings for a size of element.
CODECS = {
    "LZ4": (with_lz4, LZ4, lambda size: (0,)),
    "Blosc": (with_blosc, BLOSC, lambda size: (2, 2, size, 0, 5, 1, 1)),
    "bitshuffle": (with_bitshuffle, BITSHUFFLE, lambda size: (0, 4, size)),
    "bitshuffle with LZ4": (with_bitshuffle_and_lz4, BITSHUFFLE, lambda size: (0, 4, size, 0, 2)),
    "zstd": (with_zstd, ZSTD, lambda size: (1,)),
}


def add_with_codec(file, name, values, chunks, codec):
    encode, number, settings = CODECS[codec]
    filter_ = {"compression": number, "compression_opts": settings(values.itemsize)}
    return add_encoded(file, name, values, chunks, encode, **filter_)
