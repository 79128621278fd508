#!/usr/bin/env bash
# Wait states, causes, the critical path, efficiency and variance, on stored streams.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

jobs=(evt-waits 'evt-waits --view causes' 'evt-waits --view critical-path' 'evt-metrics --view efficiency'
    evt-variance)

otf2_input usual 64 300 500
for job in "${jobs[@]}"; do
    compare "$job, stored" "$job usual.evt" floor "$(floor usual)" 0.5
done

# Near-linear time: four times the messages may take six times as long. With SCALE=5 both runs spill.
otf2_input messages 64 20000 1
otf2_input fewer-messages 64 5000 1
otf2_input many-ranks 8192 100 5
for job in "${jobs[@]}"; do
    compare "$job, messages" "$job messages.evt" floor "$(floor messages)"
    compare "$job, messages" "$job messages.evt" 'a quarter of it' "$job fewer-messages.evt" 6
    compare "$job, messages" "$job messages.evt" 'as many records' "$job usual.evt" 3
    compare "$job, 8192 ranks" "$job many-ranks.evt" floor "$(floor many-ranks)"
done
