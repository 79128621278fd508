#!/usr/bin/env bash
# rocprofv3's CSV files and database against the floor. A step is three calls, a kernel and the two ends of their link.
here=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=tests/bench/common.sh
source "$here/common.sh"

steps=$((500000 * SCALE))
rm -rf rocprof rocprof.db
mkdir rocprof
sqlite3 rocprof.db ".read '$here/../support/rocpd-schema.sql'" >/dev/null "
    INSERT INTO rocpd_info_process_U VALUES (1, 1, 50, 'train', '{}');
    INSERT INTO rocpd_string_U VALUES (7, 'hipGetDevice'), (8, 'hipGetLastError');
    INSERT INTO rocpd_event_U SELECT value, 1, value, '{}' FROM generate_series(0, $((3 * steps - 1)));
    INSERT INTO rocpd_region_U SELECT 1, 50, 3270763858918 + id * 2000, 3270763858918 + id * 2000 + abs(random() % 1500),
        CASE id % 3 WHEN 0 THEN 7 WHEN 1 THEN 3 ELSE 8 END, id FROM rocpd_event_U;
    INSERT INTO rocpd_kernel_dispatch_U SELECT 1, 2, 0, start + 3000, start + 3000 + abs(random() % 5000), 1, event_id
        FROM rocpd_region_U WHERE name_id = 3"
sqlite3 -csv -header rocprof.db >rocprof/50_hip_api_trace.csv "
    SELECT 'HIP_RUNTIME_API' Domain, string Function, 50 Process_Id, tid Thread_Id, event_id Correlation_Id,
        start Start_Timestamp, \"end\" End_Timestamp FROM rocpd_region_U CROSS JOIN rocpd_string_U ON id = name_id"
sqlite3 -csv -header rocprof.db >rocprof/50_kernel_trace.csv "
    SELECT 'KERNEL_DISPATCH' Kind, 'Agent 2' Agent_Id, 0 Stream_Id, 'gemm(float const*, float*, int)' Kernel_Name,
        event_id Correlation_Id, start Start_Timestamp, \"end\" End_Timestamp FROM rocpd_kernel_dispatch_U"

otf2_input usual 64 300 500
limit=$(quotient $((3 * 10 * steps)) "$(otf2-floor usual/traces.otf2 | cut -d ' ' -f 1)")
compare 'rocprofv3 CSV' 'trace2evt rocprof' floor "$(floor usual)" "$limit"
compare 'rocprofv3 database' 'trace2evt rocprof.db' floor "$(floor usual)" "$limit"
