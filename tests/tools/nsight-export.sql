-- A large Nsight Systems export: two processes whose every step is an NVTX range around a launch or a copy, and now
-- and then a wait. Read it after tests/support/nsight-schema.sql, with the parameter @steps set.
INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'cudaMemcpyAsync_v3020'), (3, 'cudaStreamSynchronize_v3020');
INSERT INTO StringIds SELECT 100 + value, 'void stencil<float, ' || value || '>(float const *, float *, int)'
    FROM generate_series(0, 49);
CREATE TEMP TABLE steps AS
    SELECT value AS n, 1000000000 + value * 10000 + abs(random() % 900) AS t, (1 << 48) + (4000 + value % 2 << 24) AS pid,
           4000 + value % 2 AS tid, value / 2 + 1 AS id, value / 2 % 10 AS phase
    FROM generate_series(0, @steps - 1);
INSERT INTO NVTX_EVENTS (start, end, eventType, globalTid, text)
    SELECT t, t + 9000, 59, pid + tid, 'aten::operator_' || (n % 40) FROM steps;
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
    SELECT t + 1000, t + 5000 + n % 700, 0, pid + tid, id, CASE phase WHEN 0 THEN 2 WHEN 1 THEN 3 ELSE 1 END FROM steps;
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
    SELECT t + 6000, t + 14000 + n % 900, pid, n % 2, 7 + n / 2 % 3, id, 100 + n % 50, 100 + n % 50,
           1024 + n % 50, 1, 1, 256, 1, 1, 32, 0, 4096
    FROM steps WHERE phase > 1;
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY SELECT t + 6000, t + 9000, pid, n % 2, 7, id, 65536, 1 FROM steps WHERE phase = 0;
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION SELECT t + 1500, t + 4500, pid, n % 2, 7, id, 3 FROM steps WHERE phase = 1;
