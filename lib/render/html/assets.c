#include "render/html/assets.h"

const unsigned char page_style[] = {
#include "report/page.css.inc"
    0};

/* A script comes after those that it uses. */
const unsigned char page_script[] = {
#include "report/picture.js.inc"
#include "report/tables.js.inc"

#include "report/matrix.js.inc"
#include "report/timeline.js.inc"
    0};

const unsigned char flame_script[] = {
#include "report/flame.js.inc"
    0};
