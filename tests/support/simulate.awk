# Turns a small program into the script of its run, so that a fault and its fix can both be timed exactly.
#
#     awk -v ranks=4 -v steps=10 -f simulate.awk -f <(echo 'function step() { work(rank + 1); barrier(7) }')
#
# step() runs for each `rank` and `i`. It calls work(MS [, REGION]), barrier(LINE), send(PEER, LINE [, MS]) and
# receive(PEER, LINE). A send with MS blocks until its receive is posted, and then takes that long.
function add(kind_, a, b, c, n) {
    n = ++count[rank]
    kind[rank, n] = kind_; first[rank, n] = a; second[rank, n] = b; third[rank, n] = c
}
function work(ms, region) { add("work", ms * 1e6, region) }
function barrier(line) { add("Barrier", ++barriers[rank], line) }
function send(peer, line, ms) { add("Send", rank SUBSEP peer SUBSEP (++sent[rank, peer]), line, ms == "" ? -1 : ms * 1e6) }
function receive(peer, line) { add("Recv", peer SUBSEP rank SUBSEP (++received[rank, peer]), line) }

function max(a, b) { return a > b ? a : b }
function say(time, text) { lines[rank, ++said[rank]] = sprintf("%.0f %s", time, text) }

# The end of the rank's current call, or -1 if that is not known yet.
function end_of(what, key, transfer) {
    if (what == "Barrier") {
        if (!((rank, key) in entered)) { entered[rank, key]; arrived[key]++; last[key] = max(last[key], now[rank]) }
        return arrived[key] == ranks ? last[key] : -1
    }
    if (what == "Send") { sent_at[key] = now[rank]; takes[key] = transfer } else posted_at[key] = now[rank]
    if (what == "Send" && transfer < 0) return now[rank]
    if (!(key in sent_at) || !(key in posted_at)) return -1
    return max(sent_at[key], posted_at[key]) + max(takes[key], 0)
}

function advance(n, what, end, name, ends) {
    n = done[rank] + 1
    what = kind[rank, n]
    end = what == "work" ? now[rank] + first[rank, n] : end_of(what, first[rank, n], third[rank, n])
    if (end < 0) return 0
    name = what == "work" ? second[rank, n] : "MPI_" what "@" second[rank, n]
    if (what != "work") regions[name] = "region " name " mpi \"\" \"\" \"step at app.c:" second[rank, n] "\""
    split(first[rank, n], ends, SUBSEP)
    if (name != "") say(now[rank], "enter " name)
    if (what == "Send") say(now[rank], "send world peer=" ends[2] " bytes=" (third[rank, n] < 0 ? 8 : 1e6))
    if (what == "Recv") say(end, "receive world peer=" ends[1])
    if (what == "Barrier") say(end, sprintf("collective world operation=barrier duration=%.0f", end - now[rank]))
    if (name != "") say(end, "leave " name)
    now[rank] = end
    return done[rank] = n
}

BEGIN {
    for (rank = 0; rank < ranks; rank++) {
        barrier(1)
        for (i = 0; i < steps; i++) step()
        barrier(99)
    }
    for (stalled = 0; stalled < 2; stalled++)
        for (rank = 0; rank < ranks; rank++)
            while (done[rank] < count[rank] && advance()) stalled = -1
    for (name in regions) print regions[name]
    for (rank = 0; rank < ranks; rank++) {
        print "location", rank, 0
        for (n = 1; n <= said[rank]; n++) print lines[rank, n]
    }
}
