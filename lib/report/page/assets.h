/* The files of share/report, each followed by a NUL. */
#ifndef EVT_REPORT_PAGE_ASSETS_H
#define EVT_REPORT_PAGE_ASSETS_H

extern const unsigned char page_style[], tables_script[], timeline_script[];

#endif
