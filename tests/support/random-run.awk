# Prints the script of a random run, for script2evt: awk -v seed=N -f random-run.awk
# It is full of what trips filters up: equal times, recursion, small blocks, counters, and calls left open.
function below(limit) {
    seed = seed * 16807 % 2147483647
    return seed % limit
}

function read_counter() {
    print now, "counter ops value=" (ops += below(9))
}

function act(rank,    choice) {
    now += below(3) * below(4)
    choice = below(20)
    if (choice < 8 && depth < 7) {
        read_counter()
        print now, "enter", (open[++depth] = "f" below(5))
        if (below(3) == 0)
            print "attribute colour=c" below(3)
    } else if (choice < 16 && depth > 0) {
        read_counter()
        print now, "leave", open[depth--]
    } else if (choice == 16) {
        print now, "send world peer=" (1 - rank), "tag=" below(2), "bytes=" (++serial)
    } else if (choice == 17) {
        print now, "receive world peer=" (1 - rank), "tag=" below(2), "bytes=" (++serial)
    } else if (choice == 18) {
        print "flush"
    }
}

BEGIN {
    seed = seed * 7919 + 1
    print "counter ops total at_calls"
    for (place = 0; place < 3; place++) {
        print "location", place % 2, int(place / 2)
        now = below(20) - 10
        depth = 0
        for (step = 0; step < 300; step++)
            act(place % 2)
    }
}
