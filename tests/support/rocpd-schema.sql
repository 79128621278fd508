-- The tables and columns of a rocpd database that the reader uses. U stands for the UUID.
CREATE TABLE rocpd_string_U (id INTEGER PRIMARY KEY, string);
CREATE TABLE rocpd_info_node_U (id INTEGER PRIMARY KEY, hostname);
CREATE TABLE rocpd_info_process_U (id INTEGER PRIMARY KEY, nid, pid, command, environment);
CREATE TABLE rocpd_info_thread_U (id INTEGER PRIMARY KEY, tid, name);
CREATE TABLE rocpd_info_agent_U (id INTEGER PRIMARY KEY, type, product_name);
CREATE TABLE rocpd_info_kernel_symbol_U (id INTEGER PRIMARY KEY, display_name);
CREATE TABLE rocpd_track_U (id INTEGER PRIMARY KEY, pid, tid);
CREATE TABLE rocpd_event_U (id INTEGER PRIMARY KEY, category_id, stack_id, extdata);
CREATE TABLE rocpd_region_U (pid, tid, start, "end", name_id, event_id);
CREATE TABLE rocpd_sample_U (track_id, timestamp, event_id);
CREATE TABLE rocpd_kernel_dispatch_U (pid, agent_id, stream_id, start, "end", kernel_id, event_id);
CREATE TABLE rocpd_memory_copy_U (pid, stream_id, start, "end", name_id, src_agent_id, dst_agent_id, size, event_id);
CREATE TABLE rocpd_memory_allocate_U (pid, start, "end", type, level, address, agent_id, size);
CREATE TABLE rocpd_pmc_event_U (event_id, pmc_id, value);

INSERT INTO rocpd_string_U VALUES (1, 'HIP_RUNTIME_API'), (2, 'MARKER_CORE_RANGE_API'), (3, 'hipLaunchKernel'),
    (4, 'hipMemcpy'), (5, 'roctxThreadRangeA'), (6, 'MEMORY_COPY_DEVICE_TO_HOST');
INSERT INTO rocpd_info_agent_U VALUES (0, 'CPU', 'Processor'), (2, 'GPU', 'Accelerator');
INSERT INTO rocpd_info_kernel_symbol_U VALUES (1, 'gemm'), (2, 'ncclDevKernel_Generic_4(ncclDevKernelArgsStorage<4096ul>)');
