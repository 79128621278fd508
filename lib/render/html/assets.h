/* The files of share/report, each followed by a NUL. */
#ifndef EVT_RENDER_HTML_ASSETS_H
#define EVT_RENDER_HTML_ASSETS_H

extern const unsigned char page_style[], tables_script[], timeline_script[];

#endif
