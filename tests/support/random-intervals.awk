# Random intervals that overlap freely, on many threads, each interval with a name of its own. It writes them
# as chrome.json and as script.txt, and prints "name calls inclusive exclusive" by the definition: every moment
# belongs to the open interval that began last.
function draw(limit) {
    seed = seed * 16807 % 2147483647
    return seed % limit
}

function add_thread(thread, count, longest, unit,    i, time, last, owner) {
    for (i = 1; i <= count; i++) {
        start[i] = time += 1 + draw(3)
        end[i] = time + 1 + draw(draw(2) ? longest : 4)
        own[i] = 0
        last = end[i] > last ? end[i] : last
        printf "%s{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"name\":\"t%d.%d\",\"ts\":%.3f,\"dur\":%.3f}\n", events++ ? "," : "[",
            thread, thread, i, start[i] * unit / 1000, (end[i] - start[i]) * unit / 1000 >"chrome.json"
    }
    print "location 0", thread >"script.txt"
    for (time = 0; time <= last; time++) {
        owner = 0
        for (i = 1; i <= count && start[i] <= time; i++) {
            if (start[i] == time || end[i] == time)
                print time * unit, start[i] == time ? "enter" : "leave", "t" thread "." i >"script.txt"
            if (end[i] > time)
                owner = i
        }
        own[owner]++
        if (draw(20) == 0)
            print "flush" >"script.txt"
    }
    for (i = 1; i <= count; i++)
        print "t" thread "." i, 1, (end[i] - start[i]) * unit, own[i] * unit
}

BEGIN {
    split("1 400 1000 5000", units)
    for (thread = 0; thread < 60; thread++)
        add_thread(thread, 60, 2 + 3 * thread, units[thread % 4 + 1])
    add_thread(thread, 400, 2000, 5000)
    print "]" >"chrome.json"
}
