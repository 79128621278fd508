/* What evt2chrome adds to the format, in ways that viewers ignore, so that trace2evt gets the stream back.
 *
 *     {"ph":"M","name":"evtools","pid":1,"args":{"version":1,"flags":0}}
 *     {"ph":"M","name":"evtools.location","pid":1,"tid":2,"subject":0,"args":{"rank":0,"thread":0,...}}
 *     {"ph":"M","name":"evtools.region","pid":1,"subject":4,"args":{"name":"MPI_Send","class":1}}
 *     {"ph":"X","name":"MPI_Send","pid":1,"tid":2,"ts":1.000,"dur":0.500}
 *     {"ph":"M","name":"send","subject":0,"pid":1,"tid":2,"ts":1.250,"fields":"1 0 8"}
 *
 * Definitions come before their first use, and each thread's events are in the order of its records.
 * `subject` is the record's, unless that is the only region of its name, and `fields` holds its fields
 * without trailing zeros: on "B" they make it a resume, and on "E" a cut. An "X" has no record inside it at
 * the time of its end. share/doc/formats/chrome.md has more. */
#ifndef EVT_FORMATS_CHROME_DIALECT_H
#define EVT_FORMATS_CHROME_DIALECT_H

#define DIALECT_MARK "evtools"

/* Starts the names of definitions, and of args that only repeat a record for the viewer's sake. */
#define DIALECT_PREFIX DIALECT_MARK "."

enum { DIALECT_VERSION = 1 };

#endif
