/* The files of share/report, each as a NUL-terminated string. The page's scripts are joined into one. */
#ifndef EVT_RENDER_HTML_ASSETS_H
#define EVT_RENDER_HTML_ASSETS_H

extern const unsigned char page_style[], page_script[], flame_script[];

#endif
