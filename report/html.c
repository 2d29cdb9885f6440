#include "report/html.h"

#include "base/inline.h"
#include "base/log.h"

#include <stdlib.h>
#include <string.h>

/* In report/assets.S. */
extern const char rmd_page_html[], rmd_page_style[], rmd_page_library[], rmd_page_script[];

static rmd_status write_text(rmd_draft *draft, const char *text)
{
    return rmd_draft_write(draft, text, strlen(text));
}

/* Only a "<" can end a script element or change how it is parsed, and JSON has one only within a string. */
static rmd_status write_json(rmd_draft *draft, const char *json)
{
    for (const char *next; (next = strchr(json, '<')); json = next + 1) {
        RMD_TRY(rmd_draft_write(draft, json, (size_t)(next - json)));
        RMD_TRY(write_text(draft, "\\u003c"));
    }
    return write_text(draft, json);
}

static rmd_status fill(rmd_draft *draft, const char *json)
{
    /* In the order in which page.html has them. */
    const struct {
        const char *mark, *text;
        rmd_status (*write)(rmd_draft *draft, const char *text);
    } gaps[] = {{"@STYLE@", rmd_page_style, write_text},
                {"@DATA@", json, write_json},
                {"@LIBRARY@", rmd_page_library, write_text},
                {"@SCRIPT@", rmd_page_script, write_text}};
    const char *rest = rmd_page_html;
    for (size_t i = 0; i < RMD_COUNT_OF(gaps); i++) {
        const char *mark = strstr(rest, gaps[i].mark);
        if (!mark)
            return RMD_FAIL(RMD_INVALID, "the report's page lacks %s", gaps[i].mark);
        RMD_TRY(rmd_draft_write(draft, rest, (size_t)(mark - rest)));
        RMD_TRY(gaps[i].write(draft, gaps[i].text));
        rest = mark + strlen(gaps[i].mark);
    }
    return write_text(draft, rest);
}

rmd_status rmd_html_write(rmd_draft *draft, const json_t *data)
{
    char *json = json_dumps(data, JSON_COMPACT);
    rmd_status status = json ? fill(draft, json) : RMD_NO_MEMORY();
    free(json);
    return status;
}
