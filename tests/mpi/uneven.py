"""Rank 1 is late with each message, inside marks."""
import time

import evt_marks
from mpi4py import MPI


@evt_marks.region("prepare")
def prepare(seconds):
    time.sleep(seconds)


world = MPI.COMM_WORLD
for step in range(3):
    with evt_marks.iteration("steps", step):
        prepare(0.05 * world.rank)
        if world.rank == 1:
            world.send(step, dest=0)
        else:
            print(world.recv(source=1))
