#include "formats/sqlite/schema.h"

#define ID "id INTEGER PRIMARY KEY, "
#define LOCATION "location_id INTEGER REFERENCES locations, "
#define CALL "call_id INTEGER REFERENCES calls, "
#define NODE "node_id INTEGER REFERENCES call_tree, "
#define COUNTER "counter_id INTEGER REFERENCES counters, "
#define COMMUNICATOR "communicator_id INTEGER REFERENCES communicators, "

const struct sql_table_definition sql_tables[SQL_TABLE_COUNT] = {
    [SQL_RUN] = {"run", "start_ns INTEGER, end_ns INTEGER, is_profile INTEGER, is_partial INTEGER, "
                        "is_unaligned INTEGER"},
    [SQL_METADATA] = {"metadata", "rank INTEGER, key TEXT, value TEXT"},
    [SQL_STAGES] = {"stages", ID "command TEXT"},
    [SQL_NOTES] = {"notes", "kind TEXT, what TEXT, count INTEGER"},
    [SQL_LOCATIONS] = {"locations", ID "rank INTEGER, thread INTEGER, lane INTEGER, kind TEXT, name TEXT, "
                                       "process TEXT, host TEXT"},
    [SQL_REGIONS] = {"regions", ID "name TEXT, class TEXT, source_group TEXT, file TEXT, line INTEGER, "
                                   "module TEXT, site TEXT"},
    [SQL_CALLS] = {"calls",
                   ID LOCATION "region_id INTEGER REFERENCES regions, " NODE
                               "parent_id INTEGER REFERENCES calls, depth INTEGER, start_ns INTEGER, "
                               "end_ns INTEGER, exclusive_ns INTEGER, resumed INTEGER, repaired INTEGER"},
    [SQL_CALL_TREE] = {"call_tree", ID "parent_id INTEGER REFERENCES call_tree, region TEXT, class TEXT, "
                                       "depth INTEGER, form TEXT, is_recursive INTEGER"},
    [SQL_PROFILE] = {"profile",
                     LOCATION NODE "calls INTEGER, repaired_calls INTEGER, inclusive_ns INTEGER, "
                                   "exclusive_ns INTEGER, min_visit_ns INTEGER, max_visit_ns INTEGER, "
                                   "merged_ranks INTEGER, in_flat INTEGER"},
    [SQL_PROFILE_COUNTERS] = {"profile_counters", LOCATION NODE COUNTER "inclusive, exclusive"},
    [SQL_COMMUNICATORS] = {"communicators", ID "name TEXT, size INTEGER, is_hidden INTEGER"},
    [SQL_MEMBERS] = {"communicator_members", COMMUNICATOR "position INTEGER, rank INTEGER"},
    [SQL_MESSAGES] = {"messages", ID COMMUNICATOR
                      "sender INTEGER, receiver INTEGER, tag INTEGER, bytes INTEGER, state TEXT, "
                      "send_location_id INTEGER REFERENCES locations, "
                      "send_call_id INTEGER REFERENCES calls, send_ns INTEGER, "
                      "receive_location_id INTEGER REFERENCES locations, "
                      "receive_call_id INTEGER REFERENCES calls, receive_ns INTEGER"},
    [SQL_TRAFFIC] = {"traffic",
                     COMMUNICATOR "sender INTEGER, receiver INTEGER, count INTEGER, bytes INTEGER"},
    [SQL_COLLECTIVES] = {"collectives", LOCATION CALL COMMUNICATOR
                         "sequence INTEGER, nonblocking INTEGER, operation TEXT, root INTEGER, "
                         "bytes_sent INTEGER, bytes_received INTEGER, start_ns INTEGER, end_ns INTEGER"},
    [SQL_IO] = {"io", LOCATION CALL "operation TEXT, file TEXT, bytes INTEGER, file_offset INTEGER, "
                                    "start_ns INTEGER, end_ns INTEGER"},
    [SQL_COUNTERS] = {"counters", ID "name TEXT, unit TEXT, scope TEXT, mode TEXT"},
    [SQL_COUNTER_VALUES] = {"counter_values", LOCATION COUNTER "time_ns INTEGER, value"},
    [SQL_STATISTICS] = {"statistics",
                        LOCATION COUNTER "count INTEGER, min REAL, max REAL, mean REAL, sum_of_squares REAL"},
    [SQL_EVENTS] = {"events", ID LOCATION CALL "time_ns INTEGER, kind TEXT, name TEXT, fields TEXT"},
    [SQL_STACKS] = {"stacks", ID "parent_id INTEGER REFERENCES stacks, region_id INTEGER REFERENCES regions"},
    [SQL_ATTRIBUTES] = {"attributes", LOCATION CALL
                        "event_id INTEGER REFERENCES events, time_ns INTEGER, owner TEXT, name TEXT, value"},
};

const char sql_views[] =
    "CREATE VIEW call_details AS\n"
    "SELECT c.id, l.rank, l.thread, l.lane, r.name AS region, r.class, r.site, c.start_ns, c.end_ns,\n"
    "    c.end_ns - c.start_ns AS duration_ns, c.exclusive_ns, c.depth, c.parent_id, c.node_id, "
    "c.location_id,\n"
    "    c.resumed, c.repaired\n"
    "FROM calls c JOIN locations l ON l.id = c.location_id JOIN regions r ON r.id = c.region_id;\n"

    "CREATE VIEW rank_profile AS\n"
    "SELECT l.rank, t.region, t.class, sum(p.calls) AS calls, sum(p.repaired_calls) AS repaired_calls,\n"
    "    sum(p.inclusive_ns * (1 - t.is_recursive)) AS inclusive_ns, sum(p.exclusive_ns) AS exclusive_ns\n"
    "FROM profile p JOIN call_tree t ON t.id = p.node_id JOIN locations l ON l.id = p.location_id\n"
    "WHERE p.in_flat GROUP BY l.rank, t.region;\n"

    "CREATE VIEW flat_profile AS\n"
    "SELECT region, class, sum(calls) AS calls, sum(repaired_calls) AS repaired_calls,\n"
    "    sum(inclusive_ns) AS inclusive_ns, sum(exclusive_ns) AS exclusive_ns\n"
    "FROM rank_profile GROUP BY region;\n"

    "CREATE VIEW call_paths AS\n"
    "WITH RECURSIVE walk(node_id, form, path) AS (\n"
    "    SELECT id, form, region FROM call_tree WHERE parent_id IS NULL UNION ALL\n"
    "    SELECT t.id, t.form, walk.path || ' > ' || t.region\n"
    "    FROM walk JOIN call_tree t ON t.parent_id = walk.node_id)\n"
    "SELECT * FROM walk;\n"

    "CREATE VIEW message_matrix AS\n"
    "SELECT sender, receiver, sum(count) AS count, sum(bytes) AS bytes FROM (\n"
    "    SELECT sender, receiver, 1 AS count, bytes FROM messages WHERE send_ns IS NOT NULL UNION ALL\n"
    "    SELECT sender, receiver, count, bytes FROM traffic)\n"
    "GROUP BY sender, receiver;\n"

    "CREATE VIEW counter_series AS\n"
    "SELECT l.rank, l.thread, c.name AS counter, c.scope, c.unit, v.time_ns, v.value\n"
    "FROM counter_values v JOIN counters c ON c.id = v.counter_id JOIN locations l ON l.id = v.location_id;\n"

    "CREATE INDEX call_tree_by_parent ON call_tree(parent_id);\n";
