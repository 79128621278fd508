"""Writes an HPCToolkit database into a folder, from a description on stdin.

    entry ID NAME                         context ID PARENT call|inline|unknown NAME
    context ID PARENT line|loop LINE      context ID PARENT address OFFSET
    line KIND=ID... : MICROSECOND=CONTEXT...

Its arrays have wider elements than format 4.0 needs, as a later minor version's may.
"""
import struct
import sys
from pathlib import Path

EPOCH = 1_700_000_000_000_000_001
KINDS = ["SUMMARY", "THREAD", "GPUSTREAM", "GPUCONTEXT", "RANK", "CORE", "NODE"]


class File:
    def __init__(self, tag, sections):
        self.data = bytearray(b"HPCTOOLKIT" + tag + b"\4\1" + bytes(16 * sections))

    def add(self, data):
        self.data += data
        return len(self.data) - len(data)

    def pack(self, layout, *values):
        return self.add(struct.pack("<" + layout, *values))

    def text(self, text):
        return self.add(text.encode() + b"\0")

    def section(self, number, start):
        struct.pack_into("<QQ", self.data, 16 + 16 * number, len(self.data) - start, start)

    def save(self, name, end_mark):
        (Path(sys.argv[1]) / name).write_bytes(self.data + end_mark)


def context(meta, number, kind, detail):
    source, module = (meta.pack("QQ", 0, meta.text(path)) for path in ("src/a.c", "/lib/liba.so"))
    if kind in ("call", "inline"):
        function = meta.pack("QQQQII", meta.text(detail), module, 0, source, 70000, 0)
        head, words = (1, 1 if kind == "call" else 2, 0), [function]
    elif kind == "unknown":
        head, words = (0, 1, 0), []
    elif kind == "address":
        head, words = (4, 1, 3), [module, int(detail, 0)]
    else:
        head, words = (2, 0, 1 if kind == "loop" else 2), [source, int(detail)]
    return children(meta, number) + struct.pack(f"<IBBBBQ{len(words)}Q", int(number), *head, len(words), 0, *words)


def children(meta, parent):
    mine = [row for row in rows if row[0] == "context" and row[2] == parent]
    data = b"".join(context(meta, row[1], row[3], " ".join(row[4:])) for row in mine)
    return struct.pack("<QQ", len(data), meta.add(data))


def write_meta():
    meta = File(b"meta", 8)
    meta.section(0, meta.pack("QQ", meta.text("a.out"), 0))
    meta.section(1, meta.pack("QB", meta.pack(f"{len(KINDS)}Q", *map(meta.text, KINDS)), len(KINDS)))
    entries = [children(meta, row[1]) + struct.pack("<IIQ8x", int(row[1]), 1, meta.text(" ".join(row[2:])))
               for row in rows if row[0] == "entry"]
    meta.section(3, meta.pack("QHB", meta.add(b"".join(entries)), len(entries), 40))
    meta.save("meta.db", b"_meta.db")


def write_lines():
    profiles, trace = File(b"prof", 2), File(b"trce", 1)
    owners, headers = [bytes(56)], []
    trace.pack("32x")
    header_array = trace.pack(f"{32 * sum(row[0] == 'line' for row in rows)}x")
    for row in (row for row in rows if row[0] == "line"):
        split = row.index(":")
        ids, samples = ([word.split("=") for word in part] for part in (row[1:split], row[split + 1:]))
        identity = b"".join(struct.pack("<B3xIQ", KINDS.index(kind), int(number), 99) for kind, number in ids)
        owners.append(struct.pack("<32xQ16x", profiles.add(struct.pack("<Q", len(ids)) + identity)))
        start = trace.add(b"".join(struct.pack("<QI", EPOCH + 1000 * int(us), int(at)) for us, at in samples))
        headers.append(struct.pack("<QQQ8x", len(owners) - 1, start, len(trace.data)))
    trace.data[header_array:header_array + 32 * len(headers)] = b"".join(headers)
    struct.pack_into("<QIB3xQQ", trace.data, 32, header_array, len(headers), 32, EPOCH - 10**9, EPOCH + 10**9)
    trace.section(0, 32)
    profiles.section(0, profiles.pack("QIB", profiles.add(b"".join(owners)), len(owners), 56))
    profiles.save("profile.db", b"_prof.db")
    trace.save("trace.db", b"trace.db")


rows = [line.split() for line in sys.stdin if line.strip()]
Path(sys.argv[1]).mkdir(exist_ok=True)
write_meta()
write_lines()
