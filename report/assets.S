/* The page's files, as strings in the program. */
#include "config.h"

#define BEGIN(symbol) .global symbol; .type symbol, %object; symbol:
#define END(symbol) .byte 0; .size symbol, . - symbol

.section .rodata

BEGIN(rmd_page_html)
.incbin "report/page/page.html"
END(rmd_page_html)

BEGIN(rmd_page_style)
.incbin "report/page/page.css"
END(rmd_page_style)

BEGIN(rmd_page_library)
.incbin CHART_JS
END(rmd_page_library)

BEGIN(rmd_page_script)
.incbin "report/page/text.js"
.incbin "report/page/charts.js"
.incbin "report/page/facts.js"
.incbin "report/page/thermo.js"
.incbin "report/page/profiles.js"
.incbin "report/page/density.js"
.incbin "report/page/stages.js"
.incbin "report/page/main.js"
END(rmd_page_script)

.section .note.GNU-stack, "", %progbits
