# Writes events as PyTorch's profiler does, one on a line. Times are in microseconds.
# PID and TID choose the host's thread, and DEVICE and STREAM the GPU's stream.

# event CATEGORY NAME START LENGTH [ARGS]
event() {
    printf '{"ph":"X","cat":"%s","name":"%s", "pid":%s,"tid":%s,"ts":%s,"dur":%s,"args":{%s}}\n' \
        "$1" "$2" "${PID:-100}" "${TID:-100}" "$3" "$4" "${5:-}"
}

# named process|thread PID TID NAME
named() {
    printf '{"ph":"M","name":"%s_name","pid":%s,"tid":%s,"args":{"name":"%s"}}\n' "$@"
}

# host NAME START LENGTH [ARGS]
host() {
    event cpu_op "$@"
}

# runtime NAME START LENGTH [ID]
runtime() {
    event cuda_runtime "$1" "$2" "$3" "\"correlation\":${4:-0}"
}

# kernel NAME START LENGTH [ID [ARGS]]
kernel() {
    PID=${DEVICE:-0} TID=${STREAM:-7} event "${CATEGORY:-kernel}" "$1" "$2" "$3" "\"correlation\":${4:--1}${5:+,$5}"
}

# launched ID LAUNCH_TIME NAME START LENGTH [ARGS]: a launch of one microsecond, and its kernel.
launched() {
    runtime cudaLaunchKernel "$2" 1 "$1"
    kernel "$3" "$4" "$5" "$1" "${6:-}"
}

# trace_of RANK [WORLD_SIZE]: the file that holds the events on stdin.
trace_of() {
    echo "{\"distributedInfo\":{\"rank\":$1,\"world_size\":${2:-0}},\"traceEvents\":["
    sed '$!s/$/,/'
    echo ']}'
}
