#!/usr/bin/env python3
"""Checks the rules that must hold for every trace, on any traces that you have.

    tests/invariants.py [--earlier FOLDER] [--only CHECK,...] PROGRAMS TRACES...

PROGRAMS is a folder such as build/bin. Each of TRACES is a trace, or a folder that is searched for traces.
No expected values are needed, since each check compares two ways to the same answer:

    spans    the exclusive times of a thread, and its gaps, add up to its span
    windows  adjacent time windows add up to the whole, and are the same from a file and a pipe
    shards   shards, and their reductions, merge to the whole
    jobs     results are the same for any -j, from a file and from a pipe
    trips    profile, messages and waits survive each format that we both write and read
    earlier  what the programs in the folder --earlier stored still opens, with every record

It prints each difference, and then how many comparisons of each kind it made. A round trip that loses what its
format is documented not to hold is counted as "not held". The status is 1 if anything
differed, if a program crashed or hung, or if nothing was compared.
"""
import argparse
import collections
import concurrent.futures
import csv
import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PATIENCE_SECONDS = 120

PROFILE = "evt-metrics --by thread -f csv"
MESSAGES = "evt-comm -f csv"
WAITS = "evt-waits --by rank -f csv"
RECORDS = "evt-dump -f csv"
VIEWS = [PROFILE, MESSAGES, WAITS, "evt-cct -f csv", "evt-comm --view mpi -f csv", "evt-waits --view causes -f csv",
         "evt-waits --view critical-path -f csv", "evt-metrics --view time -f csv", "evt-metrics --view gpu-idle -f csv",
         "evt-variance -f csv", "evt-report --stream-name run.evt -f csv"]


class Failed(Exception):
    """A program crashed, hung, or refused what it should have taken."""


class Refused(Failed):
    """A program ended with a message and status 1."""


def start(folder, command, *operands, piped=None):
    """Runs a program of that folder to its end. `piped` is the bytes for its standard input."""
    program, *options = command.split()
    try:
        done = subprocess.run([folder / program, *options, *operands], input=piped or b"", capture_output=True,
                              timeout=PATIENCE_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise Failed(f"{command} did not end") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-200:]
        raise (Refused if done.returncode == 1 else Failed)(f"{command} ended with status {done.returncode}: {said}")
    return done


def run(folder, command, *operands, piped=None):
    return start(folder, command, *operands, piped=piped).stdout


def rows(table):
    return list(csv.DictReader(io.StringIO(table.decode(errors="replace"), newline="")))


def sums(table, keys, values):
    """Adds up the value columns of the rows that agree in the key columns. Zeros are left out."""
    totals = collections.Counter()
    for row in table:
        for value in values:
            if int(row.get(value) or 0):
                totals[(*(row[key] for key in keys), value)] += int(row[value])
    return totals


def profile(table):
    return sums(rows(table), ("rank", "thread", "region"), ("calls", "exclusive_ns", "inclusive_ns"))


def messages(table):
    return sums(rows(table), ("sender", "receiver"), ("count", "bytes"))


def waits(table):
    return sums(rows(table), ("rank", "pattern", "region"), ("waits", "wait_ns"))


def letters(name):
    """What is left of a name in a format that cannot hold outer blanks, line ends or bytes that are not UTF-8."""
    return re.sub(r"\\(x..|[nrt])|\(unnamed\)|[^!-~]", "", name)


def stored_records(info):
    return sums([row for row in rows(info) if (row["section"], row["key"]) == ("stream", "records")], (), ("value",))


def lines(output):
    return collections.Counter(output.splitlines())


def first_columns(dump):
    """The records in the columns that every version has. Later ones add a field to cuts, and tentative numbers."""
    table = csv.reader(io.StringIO(dump.decode(errors="replace"), newline=""))
    return collections.Counter(re.sub(r"sequence=(-\d+|0)| remaining=\d+", "", ",".join(row[:13])) for row in table)


def describe_difference(expected, found):
    if isinstance(expected, bytes):
        expected, found = lines(expected), lines(found)
    keys = sorted(key for key in {*expected, *found} if expected[key] != found[key])
    if not keys:
        return "the order of the rows"
    return f"{len(keys)} values, such as {str(keys[0])[:150]}: {expected[keys[0]]} became {found[keys[0]]}"


class Trace:
    """One trace, its stream, and the outcomes of the checks on it."""

    def __init__(self, options, source, scratch):
        self.options, self.source, self.scratch = options, source, scratch
        self.stream = scratch / "whole.evt"
        self.tally = collections.Counter()
        self.differences = []
        self.answers = {}
        self.run("trace2evt -j 1 -o", self.stream, source)
        self.info = {(row["section"], row["key"]): row["value"] for row in rows(self.answer("evt-info -f csv"))}
        self.is_timeline = self.info["stream", "holds"] == "timeline"
        self.locations = [row for row in rows(self.answer("evt-info --view locations -f csv")) if row["start_ns"]]

    def run(self, command, *operands, piped=None):
        return run(self.options.programs, command, *operands, piped=piped)

    def attempt(self, command, *operands, piped=None):
        """As run, but a refusal, as of a profile by a view that needs a timeline, gives no output."""
        try:
            return self.run(command, *operands, piped=piped)
        except Refused:
            return b""

    def answer(self, view):
        if view not in self.answers:
            self.answers[view] = self.attempt(f"{view} -j 1", self.stream)
        return self.answers[view]

    def has(self, *kinds):
        return any(("records", kind) in self.info for kind in kinds)

    def compare(self, what, expected, found, detail=""):
        """Two empty results prove nothing, so they are not counted."""
        if expected != found:
            self.differ(what, f"{detail} {describe_difference(expected, found)}".strip())
        elif expected.count(b"\n") > 1 if isinstance(expected, bytes) else expected:
            self.tally[what, "same"] += 1

    def differ(self, what, how):
        self.tally[what, "different"] += 1
        self.differences.append(f"{self.source}: {what}: {how}")

    def check_spans(self):
        spans = collections.Counter({(row["rank"], row["thread"]): int(row["end_ns"]) - int(row["start_ns"])
                                     for row in self.locations if row["kind"] == "thread" and row["lane"] == "0"})
        if not self.is_timeline or not self.has("enter"):
            return
        times = collections.Counter()
        for row in rows(self.answer(PROFILE)):
            if row["share"]:
                times[row["rank"], row["thread"]] += int(row["exclusive_ns"] or 0)
        for row in rows(self.answer("evt-metrics --view idle --by thread -f csv")):
            thread = row["rank"], row["thread"]
            paused = spans[thread] - int(row["lifetime_ns"]) if self.has("gap") else 0
            if thread in times:
                times[thread] += int(row["gap_ns"] or 0) + max(paused, 0)
        self.compare("spans", +collections.Counter({thread: spans[thread] for thread in times}), +times)

    def check_windows(self):
        if not self.is_timeline or not self.locations:
            return
        busiest = max(self.locations, key=lambda row: int(row["records"]))
        start, end = int(busiest["start_ns"]), int(busiest["end_ns"])
        first, second = start + (end - start) * 3 // 5, start + (end - start) * 4 // 5 + 1
        cuts = [f"evt-filter --time {window}" for window in (f":{first}ns", f"{first}ns:{second}ns", f"{second}ns:")]
        parts = [self.run(cut, self.stream) for cut in cuts]
        for what, view, add_up in ("profile", PROFILE, profile), ("messages", MESSAGES, messages):
            total = sum((add_up(self.run(view, piped=part)) for part in parts), collections.Counter())
            self.compare(f"windows: {what}", add_up(self.answer(view)), total, f"cut at {first} and {second} ns,")
        from_pipe = self.run(cuts[1], piped=self.stream.read_bytes())
        self.compare("windows: file and pipe", self.run(RECORDS, piped=parts[1]), self.run(RECORDS, piped=from_pipe))

    def check_shards(self):
        shards = [self.scratch / f"shard-{k}.evt" for k in range(3)]
        reductions = [shard.with_suffix(".reduced") for shard in shards]
        for k, shard in enumerate(shards):
            self.run(f"trace2evt --shard {k}/{len(shards)} -o", shard, self.source)
            self.run("evt-cct -f evt -o", reductions[k], shard)
        merged = self.run("evt-merge", *reversed(shards))
        for what, view in ("profile", PROFILE), ("messages", MESSAGES), ("waits", WAITS):
            self.compare(f"shards: {what}", self.answer(view), self.attempt(view, piped=merged))
        reduced = self.run("evt-cct -f evt", self.stream)
        self.compare("shards: reductions", self.run(PROFILE, piped=reduced),
                     self.run(PROFILE, piped=self.run("evt-merge", *reductions)))

    def check_jobs(self):
        stream = self.run("trace2evt -j 5", self.source)
        for view in VIEWS:
            self.compare("jobs: -j 5", self.answer(view), self.attempt(f"{view} -j 5", self.stream), view)
            self.compare("jobs: -j 3 on a pipe", self.answer(view), self.attempt(f"{view} -j 3", piped=stream), view)

    def check_trips(self):
        if self.is_timeline and self.locations:
            for name, output in ("chrome", "t.json"), ("perfetto", "t.pftrace"), ("otf2", "otf2"), ("paraver", "t.prv"):
                self.compare_trip(name, f"evt2{name}", output)
        if self.locations:
            self.compare_trip("csv", RECORDS, "t.csv")
        if profile(self.answer(PROFILE)):
            self.compare_trip("cube", "evt2cube --no-waits", "t.cubex")
            self.compare_trip("tau", "evt2tau", "tau")

    def compare_trip(self, name, writer, output):
        try:
            warnings = start(self.options.programs, f"{writer} -o", self.scratch / output, self.stream).stderr
            back = self.run("trace2evt", self.scratch / output)
        except Failed as failure:
            self.differ(f"trips: {name}", str(failure))
            return
        for what, view, add_up in (("profile", PROFILE, lambda table: self.profile_held_by(name, table)),
                                   ("messages", MESSAGES, messages), ("waits", WAITS, waits)):
            expected, found = add_up(self.answer(view)), add_up(self.attempt(view, piped=back))
            if expected != found and not self.can_hold(name, what, warnings, expected, found):
                self.tally[f"trips: {name}, {what}", "not held"] += 1
            else:
                self.compare(f"trips: {name}, {what}", expected, found)

    # The next two methods say what each format cannot hold. The manual page of its writer must say the same.

    def profile_held_by(self, name, table):
        """The part of a profile that must survive a format. Threads may be numbered anew, so they are added up."""
        kept, values = rows(table), ["calls", "exclusive_ns", "inclusive_ns"]
        if name in ("cube", "paraver", "tau"):
            regions = rows(self.answer("evt-info --view regions -f csv"))
            summaries = {row["region"] for row in regions if row["class"] == "summary"}
            ranks = {row["rank"] for row in rows(self.answer(PROFILE))}
            kept = [{**row, "region": letters(row["region"])} for row in kept
                    if row["region"] not in summaries and row["rank"] in ranks]
        if name == "cube":
            kept, values = [row for row in kept if row["share"] or row["gpu_share"]], ["calls", "exclusive_ns"]
        if name == "paraver" and self.has("cut"):
            values = ["exclusive_ns"]
        return sums(kept, ("rank", "region"), values)

    def can_hold(self, name, what, warnings, expected, found):
        """Whether the format should have kept this result. `warnings` is what its writer said."""
        if name in ("cube", "tau"):
            return what == "profile" or (name, what) == ("tau", "messages")
        if what == "profile":
            return name != "paraver" or self.has("enter")
        if name == "paraver" and b"without a partner" in warnings:
            return False
        if what == "messages":
            return True
        # Only the waits are left. The start of a collective can move a little in these two formats.
        moved = sum(abs(expected[key] - found[key]) for key in {*expected, *found} if key[-1] == "wait_ns")
        if (name == "paraver" or b"starts of collectives" in warnings) and moved < sum(expected.values()) / 1000:
            return False
        communicators = rows(self.answer("evt-info --view communicators -f csv"))
        if name == "paraver":
            hides_roots = self.has("collective") and not any(row["members"] for row in communicators)
            has_gpus = any(row["kind"] == "gpu" for row in self.locations)
            return not (self.has("send_done", "task_switch") or hides_roots or has_gpus)
        # Communicators that no record uses are lost, and they decide whether collective calls are paired by order.
        return self.has("collective") or len(communicators) < 2

    def check_earlier(self):
        earlier = self.options.earlier
        if not earlier:
            return
        try:
            plain = run(earlier, "trace2evt", self.source)
        except Refused:
            return
        matched, reduced = run(earlier, "evt-match -z", piped=plain), run(earlier, "evt-cct -f evt", piped=plain)
        for stream in plain, matched, reduced:
            self.run("evt-report -f csv", piped=stream)
            # A later version may repair calls in another way, so an unmatched stream is compared by its size alone.
            view, digest = ("evt-info -f csv", stored_records) if stream is plain else (RECORDS, first_columns)
            self.compare("earlier: " + ("record counts" if stream is plain else "records"),
                         *(digest(run(folder, view, piped=stream)) for folder in (earlier, self.options.programs)))


CHECKS = [name.removeprefix("check_") for name in vars(Trace) if name.startswith("check_")]


def find_traces(programs, path):
    """A folder that is no trace itself is searched."""
    try:
        run(programs, "trace2evt -o /dev/null", path)
    except Refused:
        return [trace for entry in sorted(path.iterdir()) for trace in find_traces(programs, entry)] if path.is_dir() else []
    except Failed:
        pass
    return [path]


def check(options, source):
    with tempfile.TemporaryDirectory() as scratch:
        try:
            trace = Trace(options, source, Path(scratch))
        except (Failed, KeyError) as failure:
            return collections.Counter({("reading", "different"): 1}), [f"{source}: reading: {failure}"]
        for name in options.only:
            try:
                getattr(trace, f"check_{name}")()
            except Failed as failure:
                trace.differ(name, str(failure))
        return trace.tally, trace.differences


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--earlier", type=Path, metavar="FOLDER")
    parser.add_argument("--only", type=lambda text: text.split(","), default=CHECKS, metavar="CHECK,...")
    parser.add_argument("programs", type=Path)
    parser.add_argument("traces", type=Path, nargs="+")
    options = parser.parse_args()
    if not set(options.only) <= set(CHECKS):
        parser.error(f"the checks are {', '.join(CHECKS)}")
    csv.field_size_limit(sys.maxsize)

    sources = [trace for path in options.traces for trace in find_traces(options.programs, path)]
    tally = collections.Counter()
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for outcomes, differences in pool.map(check, [options] * len(sources), sources):
            tally += outcomes
            for difference in differences:
                print(difference, flush=True)

    print(f"\n{len(sources)} traces\n{'comparison':32} {'same':>6} {'different':>10} {'not held':>9}")
    for what in sorted({what for what, _ in tally}):
        print(f"{what:32} {tally[what, 'same']:6} {tally[what, 'different']:10} {tally[what, 'not held']:9}")
    outcomes = {outcome for _, outcome in tally}
    return 0 if "same" in outcomes and "different" not in outcomes else 1


if __name__ == "__main__":
    sys.exit(main())
