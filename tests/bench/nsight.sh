#!/usr/bin/env bash
# Nsight Systems' SQLite export against the sqlite3 shell, which selects the same columns and does nothing with them.
here=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=tests/bench/common.sh
source "$here/common.sh"

rm -f nsight.sqlite
sqlite3 nsight.sqlite ".read '$here/../support/nsight-schema.sql'" ".parameter set @steps $((1700000 * SCALE))" \
    ".read '$here/../tools/nsight-export.sql'" >/dev/null

gpu='start, end, globalPid, deviceId, streamId, correlationId'
cat >nsight-select.sql <<SQL
SELECT start, end, globalTid, eventType, text, textId, endGlobalTid, coalesce(int64Value, doubleValue) FROM NVTX_EVENTS;
SELECT start, end, globalTid, nameId, eventClass, correlationId FROM CUPTI_ACTIVITY_KIND_RUNTIME;
SELECT $gpu, demangledName, gridX, gridY, gridZ, blockX, blockY, blockZ, registersPerThread, staticSharedMemory,
    dynamicSharedMemory FROM CUPTI_ACTIVITY_KIND_KERNEL;
SELECT $gpu, bytes, copyKind FROM CUPTI_ACTIVITY_KIND_MEMCPY;
SELECT $gpu FROM CUPTI_ACTIVITY_KIND_SYNCHRONIZATION;
SQL
compare 'Nsight SQLite to a profile' 'trace2evt nsight.sqlite | evt-match | evt-metrics' \
    sqlite3 'sqlite3 -readonly nsight.sqlite <nsight-select.sql' 1.5
