#!/usr/bin/env bats
# What must hold between evt-metrics and evt-filter on any stream. SEEDS='1 2 ...' tries other runs.
load common

SEEDS=${SEEDS:-1 2 3}

random_run() {
    echo "seed $1"
    awk -v seed="$1" -f "$BATS_TEST_DIRNAME/support/random-run.awk" | script2evt >raw.evt
    evt-match -q raw.evt -o run.evt
}

# sums KEY COLUMN...: the columns' sums by key over all JSON tables on stdin.
sums() {
    jq -cs --arg key "$1" 'add | group_by(.[$key]) | map([.[0][$key], ($ARGS.positional[] as $c | map(.[$c]) | add)])' \
        --args "${@:2}"
}

total() {
    jq --arg column "$1" 'map(.[$column]) | add'
}

# The edges lie close together, so that many fall on records.
in_windows() {
    for window in :0 0:100ns 100ns:101ns 101ns:102ns 102ns:103ns 103ns:250ns 250ns:251ns 251ns:; do
        evt-filter -q --time "$window" run.evt | "$@"
    done
}

messages() {
    evt-dump -f json | jq -c '[.[] | select(.kind == "send" or .kind == "receive") | del(.depth)] | sort | .[]'
}

@test "exclusive times add up to the roots' inclusive time, whatever is left out below the roots" {
    for seed in $SEEDS; do
        random_run "$seed"
        roots=$(evt-filter --depth 1 run.evt | evt-metrics -f json | total inclusive_ns)
        ((roots > 0))
        for group in region class attribute=colour; do
            same "$(evt-metrics --group "$group" -f json run.evt | total exclusive_ns)" "$roots"
        done
        same "$(evt-filter --depth 3 run.evt | evt-metrics -f json | total exclusive_ns)" "$roots"
    done
}

@test "bins add up to the flat profile, and with idle time to the threads' capacity" {
    for seed in $SEEDS; do
        random_run "$seed"
        for bins in 1 7 1000; do
            evt-metrics --view time --bins "$bins" -f json run.evt >bins.json
            same "$(jq 'map(select(.region != "(idle)"))' bins.json | sums region exclusive_ns)" \
                "$(evt-metrics -f json run.evt | sums region exclusive_ns)"
            jq -e 'group_by(.bin) | all((map(.exclusive_ns) | add) == 3 * (.[0].end_ns - .[0].start_ns))' bins.json
        done
    done
}

@test "adjacent windows add up to the whole" {
    local columns=(region calls repaired_calls inclusive_ns exclusive_ns ops_inclusive ops_exclusive)
    for seed in $SEEDS; do
        random_run "$seed"
        same "$(in_windows evt-metrics -q -f json | sums "${columns[@]}")" \
            "$(evt-metrics -f json run.evt | sums "${columns[@]}")"
        same "$(in_windows evt-comm -q -f json | sums sender count bytes)" "$(evt-comm -q -f json run.evt | sums sender count bytes)"
    done
}

@test "a window of a window is the window itself" {
    for seed in $SEEDS; do
        random_run "$seed"
        same "$(evt-filter --time 50ns:300ns run.evt | evt-filter --time 80ns:200ns | evt-metrics -f csv)" \
            "$(evt-filter --time 80ns:200ns run.evt | evt-metrics -f csv)"
    done
}

@test "filtering before or after evt-match pairs the same messages" {
    for seed in $SEEDS; do
        random_run "$seed"
        local cut=(--time 100ns:300ns --exclude f1 --min-duration 3ns)
        evt-filter -q "${cut[@]}" raw.evt | evt-match | messages >before
        evt-filter "${cut[@]}" run.evt | messages >after
        messages <run.evt >all
        [[ -s before ]]
        same_content before after
        same "$(count_lines -vxFf all before)" 0
    done
}
