#!/usr/bin/env python3
"""Writes Cube 4 profiles for tests, with no code in common with evt2cube.

cube.py FILE [TRAIT...]           a small profile; the traits are the words that are looked for in `traits` below
cube.py FILE large RANKS PATHS    a profile with Score-P's usual metrics, in which every value is known
"""
import array
import gzip
import struct
import sys
import zlib
from xml.sax.saxutils import escape

name, *traits = sys.argv[1:]
order = ">" if "big-endian" in traits else "<"
CODES = {"UINT64": "Q", "INTEGER": "q", "INT16": "h"}  # all other types are doubles


def preorder(nodes):
    for node in nodes:
        yield node
        yield from preorder(node[1:])


def children_first(node):
    yield from node[1:]
    for child in node[1:]:
        yield from children_first(child)


def pack_row(dtype, values):
    if dtype == "TAU_ATOMIC":
        return b"".join(struct.pack(order + "I4d", 1, 7, 7, value, 49) for value in values)
    row = array.array(CODES.get(dtype, "d"), values)
    if (order == "<") != (sys.byteorder == "little"):
        row.byteswap()
    return row.tobytes()


def pack_data(rows):
    if "packed" not in traits:
        return b"CUBEX.DATA" + b"".join(rows)
    packed, table, offset = [zlib.compress(row) for row in rows], b"", 0
    for number, row in enumerate(packed):
        table += struct.pack(order + "3Q", number * len(rows[0]), offset, len(row))
        offset += len(row)
    return b"ZCUBEX.DATA" + struct.pack(order + "Q", len(rows)) + table + b"".join(packed)


def metric_members(number, kind, dtype, values, roots, width):
    nodes = [n for root in roots for n in (root, *children_first(root))] if kind == "INCLUSIVE" else preorder(roots)
    listed = [(position, node[0]) for position, node in enumerate(nodes) if node[0] in values or "dense" in traits]
    index = b"CUBEX.INDEX" + struct.pack(order + "IHB", 1, 0, 3 if "dense" in traits else 1)
    if "dense" not in traits:
        index += struct.pack(f"{order}I{len(listed)}I", len(listed), *(position for position, _ in listed))
    rows = [pack_row(dtype, values.get(region, [0] * width)) for _, region in listed]
    return [(f"{number}.data", pack_data(rows)), (f"{number}.index", index)]


def member(path, content):
    header = bytearray(struct.pack("100s24x12s20xc100x8s247x", path.encode(), b"%011o" % len(content), b"0", b"ustar\x0000"))
    header[148:156] = b" " * 8
    header[148:155] = b"%06o\0" % (sum(header) - (32 if "wrong-checksums" in traits else 0))
    return bytes(header) + content + bytes(-len(content) % 512)


def group(number, title, kind, locations, more=""):
    return (f'<locationgroup Id="{number}"><name>{title}</name><rank>{number}</rank><type>{kind}</type>{more}\n' + "".join(
        f'<location Id="{id}"><name>{text}</name><rank>{rank}</rank><type>{sort}</type></location>\n'
        for rank, (id, text, sort) in enumerate(locations)) + "</locationgroup>\n")


def write(metrics, roots, kinds, groups, width):
    """A node is a list of its region's name and its children. Each region is called in one place."""
    ids = {node[0]: number for number, node in enumerate(reversed(list(preorder(roots))))}

    def cnode(node):
        return f'<cnode id="{ids[node[0]]}" calleeId="{ids[node[0]]}">\n' + "".join(map(cnode, node[1:])) + "</cnode>\n"

    text = '<?xml version="1.0" encoding="UTF-8"?>\n<cube version="4.4">\n<attr key="Creator" value="a test"/>\n<metrics>\n'
    members = []
    for number, (title, kind, dtype, unit, values) in enumerate(metrics):
        text += (f'<metric id="{number}" type="{kind}"><uniq_name>{title}</uniq_name><dtype>{dtype}</dtype>'
                 f"<uom>{unit}</uom></metric>\n")
        members += metric_members(number, kind, dtype, values, roots, width) if values else []
    text += "</metrics>\n<program>\n"
    for region, number in ids.items():
        paradigm, role = kinds.get(region, ("compiler", "function"))
        text += (f'<region id="{number}" mod="app.c" begin="{number + 1}" end="99"><name>{escape(region)}</name>'
                 f"<paradigm>{paradigm}</paradigm><role>{role}</role></region>\n")
    text += ("".join(map(cnode, roots)) + '</program>\n<system>\n<systemtreenode Id="0"><name>node n1</name>'
             f"<class>node</class>\n{''.join(groups)}</systemtreenode>\n</system>\n</cube>\n")
    members.append(("anchor.xml", gzip.compress(text.encode(), mtime=0) if "gzip" in traits else text.encode()))
    with open(name, "wb") as file:
        file.writelines(member(*item) for item in members)
        file.write(bytes(1024))


def small():
    """Locations 0 and 2 are the threads of rank 0, location 1 is rank 1, and location 3 is a stream of rank 1."""
    dot, us = "dot<a&b>", lambda *values: [value / 1e6 for value in values]
    roots = [["app", ["main", ["solve", ["step", [dot]], ["sync"]], ["io", ["flush"]], ["MPI_Recv"]]], ["KERNELS", ["gemm"]]]
    times = {"app": us(101, 91, 30, 0), "main": us(100, 90, 30, 0), "solve": us(60, 50, 30, 0), "step": us(40, 30, 20, 0),
             dot: us(10, 10, 5, 0), "sync": us(5, 0, 10, 0), "io": us(7, 0, 0, 0), "flush": us(3, 0, 0, 0),
             "MPI_Recv": us(0, 25, 0, 0), "KERNELS": us(0, 0, 0, 8), "gemm": us(0, 0, 0, 8)}
    if "impossible" in traits:
        times["io"][0] = float("nan")
    visits = {"app": [1, 1, 0, 0], "main": [1, 1, 0, 0], "solve": [1, 1, 0, 0], "step": [4, 3, 2, 0], dot: [8, 6, 4, 0],
              "sync": [1, 0, 1, 0], "io": [1, 0, 0, 0], "flush": [1, 0, 0, 0], "MPI_Recv": [0, 5, 0, 0], "gemm": [0, 0, 0, 2]}
    metrics = [
        ("visits", "EXCLUSIVE", "UINT64", "occ", visits),
        ("time", "INCLUSIVE", "TAU_ATOMIC" if "tuples" in traits else "FLOAT", "sec", times),
        ("min_time", "EXCLUSIVE", "MINDOUBLE", "sec", {"step": us(2, 3, 4, 0)}),
        ("max_time", "EXCLUSIVE", "MAXDOUBLE", "sec", {"step": us(20, 15, 16, 0)}),
        ("mpi_latesender", "EXCLUSIVE", "DOUBLE", "sec", {"MPI_Recv": [0, 0.25, 0, 0]}),
        ("cycles", "INCLUSIVE", "UINT64", "occ",
         {"app": [900, 0, 0, 0], "main": [900, 0, 0, 0], "io": [70, 0, 0, 0], "flush": [75, 2**64 - 9, 0, 0]}),
        ("balance", "EXCLUSIVE", "INT16", "occ", {"io": [-3, 0, 0, 0]}),
        ("heap", "EXCLUSIVE", "MAXDOUBLE", "bytes", {"io": [64, 0, 0, 0], "step": [16, 0, 0, 0]}),
        ("bytes_put", "EXCLUSIVE", "UINT64", "bytes", {}),
        ("rate", "EXCLUSIVE", "RATE", "occ", {}),
        ("ipc", "POSTDERIVED", "DOUBLE", "occ", {}),
    ]
    kinds = {"app": ("measurement", "artificial"), "KERNELS": ("measurement", "artificial"), "gemm": ("cuda", "kernel"),
             "sync": ("openmp", "implicit barrier"), "flush": ("io", "file io"), "MPI_Recv": ("mpi", "point2point")}
    groups = [group(1, "MPI Rank 1", "process", [(1, "Master thread", "thread")]),
              group(0, "MPI Rank 0", "process", [(0, "Master thread", "thread"), (2, "OMP thread 1", "thread")]),
              group(2, "Context", "accelerator", [(3, "CUDA[1:7]", "accelerator stream")],
                    '<attr key="Creating location group" value="MPI Rank 1"/>')]
    write(metrics, roots, kinds, groups, 4)


def large(ranks, paths):
    """On rank R, the function fN is called N + 1 times and takes R + 1 microseconds."""
    names = [f"f{number}" for number in range(paths)]
    own = [(rank + 1) / 1e6 for rank in range(ranks)]
    times = {**dict.fromkeys(names, own), "main": [time * (paths + 1) for time in own]}
    visits = {**{title: [number + 1] * ranks for number, title in enumerate(names)}, "main": [1] * ranks}
    metrics = [("visits", "EXCLUSIVE", "UINT64", "occ", visits), ("time", "INCLUSIVE", "DOUBLE", "sec", times),
               ("min_time", "EXCLUSIVE", "MINDOUBLE", "sec", times), ("max_time", "EXCLUSIVE", "MAXDOUBLE", "sec", times),
               ("bytes_sent", "EXCLUSIVE", "UINT64", "bytes", {title: visits[title] for title in names[::10]})]
    groups = [group(rank, f"MPI Rank {rank}", "process", [(rank, "Master thread", "thread")]) for rank in range(ranks)]
    write(metrics, [["main", *([title] for title in names)]], {}, groups, ranks)


if traits[:1] == ["large"]:
    large(int(traits[1]), int(traits[2]))
else:
    small()
