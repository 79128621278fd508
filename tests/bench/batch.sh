# Unattended work: a batch with nothing new, and merging shards.
# shellcheck shell=bash source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"

ring-trace tiny 2 1 2 "$SEED" >/dev/null
trace2evt tiny | evt2chrome -o tiny.json
mkdir root
for ((i = 0; i < 500 * SCALE; i++)); do
    cp -r tiny "root/run$i"
    cp tiny.json "root/trace$i.json"
done
evt-batch root -o out --settle 0
compare 'evt-batch, nothing new among 1000' 'evt-batch root -o out --settle 0' 'find -ls' 'find root -ls' 5
rm -rf root out

otf2_input usual 64 300 500
mkdir shards
seq 0 15 | xargs -I K trace2evt --shard K/16 -o shards/K.evt usual
compare 'evt-merge, 16 shards' 'evt-merge shards' floor "$(floor usual)"
rm -r shards
