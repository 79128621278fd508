#include "render/html/assets.h"

const unsigned char page_style[] = {
#include "report/page.css.inc"
    0};

const unsigned char tables_script[] = {
#include "report/tables.js.inc"
    0};

const unsigned char timeline_script[] = {
#include "report/timeline.js.inc"
    0};
