"""wild-runs.py FOLDER FIRST LAST: writes scripts of runs that are sound in form but hold extreme numbers."""
import random
import sys

EXTREMES = [-1, -2, 0, 2**24 - 1, 2**31, 2**32 - 1, 2**32, 2**53, 2**62, -2**62, 2**63 - 1, -2**63, 1 - 2**63]
REALS = ["nan", "inf", "-inf", "1e308", "-1e308", "1e-320", "1e19", "0.5"]
LATEST = 2**62 - 1
CLASSES = "user openmp_work openmp_wait gpu_api gpu_kernel gpu_communication copy io idle summary".split()
REGIONS = CLASSES + ["MPI_" + name for name in "Init Send Recv Wait Barrier Allreduce Finalize".split()]
MESSAGE = "world peer=# tag=# bytes=# request=# nonblocking=# sequence=#"

# In a record, # is an integer, % any number, @ a region, ~ an operation, and a|b either word.
TIMELINE = [
    "send " + MESSAGE, "receive " + MESSAGE, "send_done|post|cancel|collective_post request=#",
    "collective world operation=~ root=# sent=# received=# duration=# request=# nonblocking=# sequence=#",
    "transfer world peer=# bytes=#", "io file bytes=# offset=# duration=# operation=read|operation=write",
    "link - id=# end=from|end=step|end=to type=launch|type=flow", "iteration loop number=# ends=#",
    "fork|join threads=#", "lock id=# releases=# order=#", "task_switch id=#", "sample @/@ period=#", "gap ends=#",
    "counter instructions|heat|steps value=%", "instant @; attribute file=% size=%",
]
PROFILE = [
    "row @|@/@|@/@/@ form=path|form=flat|form=tail calls=# child_calls=# repaired_calls=# min_visit=# max_visit=#"
    " first_visit=# merged_ranks=#; 0 row_value -|-|heat present=1|present=3|present=15 type=integer|type=real"
    " inclusive=% exclusive=% rank_min=% rank_max=%",
    "traffic world peer=# count=# bytes=#", "statistic heat count=# min=% max=% mean=% sum_of_squares=%",
]


class Run(random.Random):
    def number(self, extremes):
        return str(self.choice(extremes) if self.random() < self.wildness else self.randrange(2))

    def fill(self, template):
        makers = {"#": lambda: self.number(EXTREMES), "%": lambda: self.number(EXTREMES + REALS),
                  "@": lambda: self.choice(REGIONS), "~": lambda: str(self.randrange(13))}
        text = "; ".join(" ".join(self.choice(word.split("|")) for word in statement.split())
                         for statement in template.split(";"))
        return "".join(makers[letter]() if letter in makers else letter for letter in text)

    def call(self, is_matched):
        """Statements without their times."""
        region = self.choice(REGIONS)
        cuts = is_matched and self.random() < 0.2
        yield self.fill("counter instructions value=%")
        yield self.fill(f"resume {region} elapsed=#" if cuts else f"enter {region}")
        for _ in range(self.randrange(4)):
            yield from self.call(is_matched) if self.random() < 0.3 else [self.fill(self.choice(TIMELINE))]
        yield self.fill("counter instructions value=%")
        if is_matched or self.random() < 0.95:
            yield self.fill(f"cut {region} reason=0|reason=1|reason=2 repairs=#" if cuts else f"leave {region}")

    def timeline(self, is_matched, stride):
        now = self.choice([0, 0, -stride, -LATEST if stride > 2**40 else 5])
        for _ in range(self.choice([1, 3, 12])):
            for statement in self.call(is_matched) if not self.repeats else self.repeats:
                now = min(now + self.choice([0, 1, 7, stride]), LATEST)
                yield f"{now} {statement}"

    def script(self):
        self.wildness = self.choice([0.05, 0.3, 0.9])
        form = self.choice(["partial", "unaligned", "matched", "matched", "profile"])
        stride = self.choice([0, 1000, 10**9, 2**55, 2**61])
        ranks = self.choice([[0, 1], [0, 1], [0, 1, 2], [1, 2**24 - 1]])
        self.repeats = self.random() < 0.4 and [*self.call(form == "matched"), *self.call(form == "matched")]
        yield f"flags {form}; communicator world {' '.join(map(str, ranks))} {self.choice(['', '', 'hidden'])}"
        yield "counter instructions total at_calls; counter heat gauge; counter steps increment"
        yield from (f"region {name} {name}" for name in CLASSES)
        for key in "world.size", "clock.epoch_ns", "shard", "recorded", "clock.drift", "clock.offset_ns":
            if self.random() < 0.15:
                value = self.fill(self.choice(["#", "#/#", "# # #"]))
                yield f'metadata {key} "{value}" {self.choice(["", ranks[0]])}'
        for rank in ranks:
            for thread in self.choice([[0], [0], [0, 1], [0, 2**32 - 2]]):
                yield self.fill(f"location {rank} {thread} thread|gpu|{'metric' if thread else 'sole'}")
                if form == "profile":
                    yield from ("0 " + self.fill(self.choice(PROFILE)) for _ in range(8))
                else:
                    yield from self.timeline(form == "matched", stride)


for seed in range(int(sys.argv[2]), int(sys.argv[3]) + 1):
    with open(f"{sys.argv[1]}/wild-{seed}", "w") as file:
        print(*Run(seed).script(), sep="\n", file=file)
