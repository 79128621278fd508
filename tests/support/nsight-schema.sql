-- The tables and columns of a Nsight Systems export that trace2evt reads, without rows.
PRAGMA synchronous = OFF;
PRAGMA journal_mode = OFF;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE ThreadNames (nameId, priority, globalTid);
CREATE TABLE PROCESSES (globalPid, pid, name);
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
CREATE TABLE NVTX_EVENTS (start, end, eventType, globalTid, text, textId, endGlobalTid, domainId, int64Value, doubleValue);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, eventClass, globalTid, correlationId, nameId);
CREATE TABLE OSRT_API (start, end, eventClass, globalTid, nameId);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, streamId, correlationId, demangledName,
    shortName, gridX, gridY, gridZ, blockX, blockY, blockZ, registersPerThread, staticSharedMemory, dynamicSharedMemory);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, globalPid, deviceId, streamId, correlationId, bytes, copyKind);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, end, globalPid, deviceId, streamId, correlationId, bytes);
CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end, globalPid, deviceId, streamId, correlationId);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (start, end, globalPid, deviceId, streamId, correlationId, syncType);
CREATE TABLE MPI_RANKS (globalTid, rank);
CREATE TABLE MPI_COMMUNICATORS (rank, timestamp, commHandle, parentHandle, localRank, size, groupRoot, groupRootUid);
CREATE TABLE MPI_P2P_EVENTS (start, end, globalTid, textId, commHandle, tag, remoteRank, size, requestHandle);
CREATE TABLE MPI_COLLECTIVES_EVENTS (start, end, globalTid, textId, commHandle, rootRank, size, recvSize, requestHandle);
CREATE TABLE MPI_START_WAIT_EVENTS (start, end, globalTid, textId, requestHandle);
CREATE TABLE MPI_OTHER_EVENTS (start, end, globalTid, textId);
