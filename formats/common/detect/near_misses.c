#include "formats/common/detect/near_misses.h"

#include "base/files/folder.h"
#include "base/text/expression.h"
#include "base/text/text.h"
#include "formats/csv/rows.h"

#include "evt/frame.h"

enum { TAR_MAGIC_OFFSET = 257 };

/* An input is this near miss if it shows any one of the signs that follow the advice. */
struct near_miss {
    enum miss_kind kind;
    const char *what, *advice;
    const char *magic;
    const char *name;  /* a shell pattern for a file's name */
    const char *entry; /* a shell pattern for an entry of a folder */
    bool (*test)(const struct candidate *candidate);
};

static bool is_empty(const struct candidate *candidate)
{
    return candidate->head_size == 0;
}

bool candidate_is_tar(const struct candidate *candidate)
{
    return candidate->head_size > TAR_MAGIC_OFFSET &&
           text_starts_with(candidate->head + TAR_MAGIC_OFFSET, "ustar");
}

static bool is_utf16(const struct candidate *candidate)
{
    return text_starts_with(candidate->head, "\xff\xfe") || text_starts_with(candidate->head, "\xfe\xff");
}

static bool is_caliper_json(const struct candidate *candidate)
{
    return strstr(candidate->head, "\"column_metadata\"") != NULL;
}

static bool is_rocprof_json(const struct candidate *candidate)
{
    return strstr(candidate->head, "\"rocprofiler-sdk-tool\"") != NULL;
}

static bool is_summary_header(const struct rows *rows)
{
    return rows_column(rows, "totaltime") != NO_COLUMN &&
           (rows_column(rows, "time") != NO_COLUMN || rows_column(rows, "numcalls") != NO_COLUMN);
}

static bool is_nsight_summary(const struct candidate *candidate)
{
    return rows_probe(candidate, is_summary_header);
}

static bool is_other_report_header(const struct rows *rows)
{
    return rows_column(rows, "projectedstart") != NO_COLUMN ||
           rows_column(rows, "kernelstart") != NO_COLUMN || rows_column(rows, "peerrank") != NO_COLUMN;
}

static bool is_other_nsight_report(const struct candidate *candidate)
{
    return rows_probe(candidate, is_other_report_header);
}

static bool is_partial_event_header(const struct rows *rows)
{
    return rows_column(rows, "eventtype") != NO_COLUMN || rows_column(rows, "timestamp") != NO_COLUMN;
}

static bool is_other_csv(const struct candidate *candidate)
{
    return rows_probe(candidate, is_partial_event_header);
}

static const char nsight_advice[] =
    "read the SQLite export, or one of the reports nvtx_pushpop_trace, cuda_api_trace and cuda_gpu_trace";

static const struct near_miss near_misses[] = {
    {MISS_OPAQUE, "empty", "its producer wrote nothing, or was stopped before it could", .test = is_empty},
    {MISS_OPAQUE, "an empty JSON array", "its producer recorded no events", "[]"},
    {MISS_OTHER, "an evt stream already",
     "give it to the other programs as it is, as in: evt-metrics FILE; if it is cut, use evt-merge --salvage",
     FRAME_MAGIC},
    {MISS_TRACE, "LANL Perflib data, whose format is not public",
     "convert it with TAU's perf2tau, and read the TAU profile that "
     "it writes",
     .name = "header.0", .entry = "header.0"},
    {MISS_TRACE, "a folder with LANL Perflib data, whose format is not public",
     "convert perf_data.NAME with TAU's perf2tau, and "
     "read the TAU profile that it writes",
     .entry = "perf_data.*"},
    {MISS_TRACE, "a Nsight Systems report, whose format is closed",
     "export it first: nsys export --type sqlite FILE", "NVIDIA Tegra Profiler Report",
     "*.@(nsys-rep|qdrep)"},
    {MISS_TRACE, "an unfinished Nsight Systems recording",
     "import it with QdstrmImporter, then: nsys export --type sqlite FILE", .name = "*.qdstrm"},
    {MISS_COMPANION, "a Nsight Compute report, which has no timeline", "record with Nsight Systems",
     .name = "*.ncu-rep"},
    {MISS_OTHER, "an SQLite database, but not one of Nsight Systems, rocprofv3 or RPD",
     "export a Nsight report with: nsys export --type sqlite FILE", "SQLite format 3"},
    {MISS_TRACE, "an OTF 1 trace", "convert it to OTF2, or record again with Score-P, EZTrace or TAU",
     .name = "*.otf"},
    {MISS_COMPANION, "a Cube 3 profile", "convert it with Cube's own tool: cube3to4 FILE",
     .name = "*.@(cube|cube.gz)"},
    {MISS_COMPANION, "a damaged Cube profile", "it does not begin with a tar header", .name = "*.cubex"},
    {MISS_COMPANION, "one of the files of an OTF2 archive",
     "name the archive's anchor, NAME.otf2, or the anchor's folder", "\3B"},
    {MISS_COMPANION, "the event definitions of a TAU trace",
     "name the folder that also holds its tautrace.*.trc files", .name = "events.*.edf"},
    {MISS_COMPANION, "mpitrace's text report", "read the .trc file, which TRACE_ALL_EVENTS=yes records",
     "Data for MPI rank"},
    {MISS_TRACE, "a packed or merged TAU profile", "unpack it with: paraprof --dump FILE",
     .name = "@(*.ppk|tauprofile.xml|tauprofile.xml.gz)"},
    {MISS_TRACE, "Caliper's JSON output", "record with output.format=cali", .test = is_caliper_json},
    {MISS_COMPANION, "rocprofv3's JSON output", "record with --output-format rocpd or csv",
     .test = is_rocprof_json},
    {MISS_COMPANION, "a file of labels for a Paraver trace", "name only the .prv file that lies beside it",
     .name = "*.@(pcf|row)"},
    {MISS_COMPANION, "a recording of Linux perf", "print it first: perf script -i FILE | trace2evt",
     "PERFILE2"},
    {MISS_COMPANION, "an XPlane profile", "read the *.trace.json.gz that lies beside it",
     .name = "*.xplane.pb"},
    {MISS_OPAQUE, "compressed twice", "use: gzip -dc FILE | trace2evt", "\x1f\x8b"},
    {MISS_OPAQUE, "compressed with xz", "use: xz -dc FILE | trace2evt", "\3757zXZ"},
    {MISS_OPAQUE, "compressed with bzip2", "use: bzip2 -dc FILE | trace2evt", "BZh"},
    {MISS_OPAQUE, "compressed with LZ4", "use: lz4 -dc FILE | trace2evt", "\x04\x22\x4d\x18"},
    {MISS_ARCHIVE, "a zip archive or a spreadsheet", "name it by itself, or save it as CSV", "PK\3\4"},
    {MISS_ARCHIVE, "a tar archive", "name it by itself, or unpack it", .test = candidate_is_tar},
    {MISS_OPAQUE, "UTF-16 text", "use: iconv -f UTF-16 -t UTF-8 FILE | trace2evt", .test = is_utf16},
    {MISS_OTHER, "a Nsight Systems summary report, which has no timeline", nsight_advice,
     .test = is_nsight_summary},
    {MISS_OTHER, "a Nsight Systems report of a kind that is not read", nsight_advice,
     .test = is_other_nsight_report},
    {MISS_OTHER, "CSV without the columns of a trace", "it needs Timestamp (ns), Event Type and Name",
     .test = is_other_csv},
};

static bool shows_sign(const struct near_miss *miss, const struct candidate *candidate)
{
    if (candidate->is_folder)
        return miss->entry && folder_holds(candidate->path, miss->entry);
    return (miss->magic && text_starts_with(candidate->head, miss->magic)) ||
           (miss->name && shell_pattern_matches(miss->name, path_name(candidate->path))) ||
           (miss->test && miss->test(candidate));
}

char *describe_near_miss(const struct candidate *candidate, const char *name, enum miss_kind *kind)
{
    for (const struct near_miss *miss = near_misses; miss < near_misses + COUNT_OF(near_misses); miss++) {
        if (shows_sign(miss, candidate)) {
            *kind = miss->kind;
            return memory_printf("%s: this is %s: %s", name, miss->what, miss->advice);
        }
    }
    return NULL;
}
