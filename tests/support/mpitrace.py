"""Writes mpitrace records from lines of: rank id start_us end_us [source destination bytes parent grandparent].

The argument is the byte order, < or >. For file routines, source and destination are the halves of the offset.
"""
import struct
import sys

DEFAULTS = [-1, -1, -1, 0, 0]
FIRST_FILE_ROUTINE = 108

for line in sys.stdin:
    rank, routine, start, end, *rest = (int(word, 0) for word in line.split())
    rest += DEFAULTS[len(rest):]
    record = (start / 1e6, end / 1e6, rank, routine, *rest, routine >= FIRST_FILE_ROUTINE)
    sys.stdout.buffer.write(struct.pack(sys.argv[1] + "ddiiiiiIIi", *record))
