/* The tables and views that evt2sqlite writes. share/doc/formats/sqlite.md describes them. */
#ifndef EVT_FORMATS_SQLITE_SCHEMA_H
#define EVT_FORMATS_SQLITE_SCHEMA_H

enum sql_table {
    SQL_RUN,
    SQL_METADATA,
    SQL_STAGES,
    SQL_NOTES,
    SQL_LOCATIONS,
    SQL_REGIONS,
    SQL_CALLS,
    SQL_CALL_TREE,
    SQL_PROFILE,
    SQL_PROFILE_COUNTERS,
    SQL_COMMUNICATORS,
    SQL_MEMBERS,
    SQL_MESSAGES,
    SQL_TRAFFIC,
    SQL_COLLECTIVES,
    SQL_IO,
    SQL_COUNTERS,
    SQL_COUNTER_VALUES,
    SQL_STATISTICS,
    SQL_EVENTS,
    SQL_STACKS,
    SQL_ATTRIBUTES,
    SQL_TABLE_COUNT
};

struct sql_table_definition {
    const char *name;
    const char *columns; /* A comma may stand only between two columns. */
};

extern const struct sql_table_definition sql_tables[SQL_TABLE_COUNT];

/* Statements that finish the database. */
extern const char sql_views[];

#endif
