#!/usr/bin/env bash
# Answers about GPUs from gzipped JSON, against HolisticTraceAnalysis. hta-python is any Python that can import it,
# and $HTA_TRACES a folder of PyTorch traces with steps, such as its own tests/data/trace_diff/control.
# shellcheck source=tests/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

have hta-python HTA_PYTHON || exit 0
if [[ ! -d ${HTA_TRACES:-} ]]; then
    echo "skipped: \$HTA_TRACES does not name a folder of traces"
    exit 0
fi

# against_hta JOB COMMAND CALL
against_hta() {
    local program="from hta.trace_analysis import TraceAnalysis
hta = TraceAnalysis(trace_dir=\"$HTA_TRACES\", include_last_profiler_step=True)
rank = min(hta.t.traces)
hta.$3"
    THEIR_RUNS=3 compare "$1" "trace2evt '$HTA_TRACES' | $2" HTA "$HTA_PYTHON -c '$program'" 0.033
}

against_hta 'GPU time and overlap' 'evt-metrics --view gpu --by rank' 'get_temporal_breakdown(visualize=False)'
against_hta 'GPU idle time by cause' 'evt-metrics --view gpu-idle' 'get_idle_time_breakdown([rank], visualize=False)'
against_hta 'launch delays' 'evt-metrics --view launches' 'get_cuda_kernel_launch_stats([rank], visualize=False)'
against_hta 'critical path through host and GPU' 'evt-waits --view critical-path' \
    'critical_path_analysis(rank, "ProfilerStep", 0)'
