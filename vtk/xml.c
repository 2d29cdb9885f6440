#include "vtk/xml.h"

#include "base/inline.h"
#include "base/log.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DATA_OPENING "\n  <AppendedData encoding=\"raw\">\n"
#define DATA_CLOSING "\n  </AppendedData>\n</VTKFile>\n"

/* VTK reads XML in pieces of 4,096 bytes. Older releases, when linked with expat 2.6 or later, fail on
 * appended data unless its opening tag straddles two pieces, with 13 to 24 bytes in the first (tried:
 * ParaView 5.11). */
enum { OPENING_PLACE = 4096 - 20 };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are written as they lie in memory");

void rmd_vtk_xml_print_arrays(FILE *xml, const char *tag, const rmd_vtk_array *arrays, size_t count)
{
    fprintf(xml, "      <%s>\n", tag);
    for (const rmd_vtk_array *array = arrays; array < arrays + count; array++) {
        fprintf(xml, "        <DataArray type=\"%s\" Name=\"%s\"", array->type, array->name);
        if (array->components != 1) /* given a 1, meshio makes a column of the array */
            fprintf(xml, " NumberOfComponents=\"%u\"", array->components);
        fprintf(xml, " format=\"appended\" offset=\"%" PRIu64 "\"/>\n", array->offset);
    }
    fprintf(xml, "      </%s>\n", tag);
}

static void print_front(FILE *stream, const rmd_vtk_xml *xml)
{
    fprintf(stream,
            "<?xml version=\"1.0\"?>\n"
            "<VTKFile type=\"%s\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\"%s>\n"
            "  <%s%s>\n"
            "    <FieldData>\n"
            "      <DataArray type=\"Float64\" Name=\"TimeValue\" NumberOfTuples=\"1\" format=\"ascii\">"
            "%s</DataArray>\n"
            "    </FieldData>\n",
            xml->type, xml->compress ? " compressor=\"vtkZLibDataCompressor\"" : "", xml->type,
            xml->attributes, rmd_exact(xml->time).text);
    xml->print_piece(stream, xml->context);
    fprintf(stream, "  </%s>", xml->type);
}

/* Readers take spaces between tags and before the underscore, but no gap in the appended data. */
static rmd_status write_front(const rmd_vtk_xml *xml, rmd_draft *draft, const char *text, size_t length)
{
    if (length + strlen(DATA_OPENING) >= xml->data_start)
        return RMD_FAIL(RMD_INVALID, "the XML of %s outgrew its room", draft->path);
    char spaces[4096];
    memset(spaces, ' ', sizeof spaces);
    RMD_TRY(rmd_draft_patch(draft, 0, text, length));
    for (uint64_t at = length; at < xml->data_start; at += sizeof spaces)
        RMD_TRY(rmd_draft_patch(draft, at, spaces, RMD_MIN(sizeof spaces, xml->data_start - at)));
    RMD_TRY(rmd_draft_patch(draft, RMD_MAX(length, OPENING_PLACE), DATA_OPENING, strlen(DATA_OPENING)));
    return rmd_draft_patch(draft, xml->data_start - 1, "_", 1);
}

rmd_status rmd_vtk_xml_write(const rmd_vtk_xml *xml, rmd_draft *draft)
{
    RMD_TRY(rmd_draft_patch(draft, xml->data_end, DATA_CLOSING, strlen(DATA_CLOSING)));
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return RMD_NO_MEMORY();
    print_front(stream, xml);
    bool printed = !ferror(stream);
    rmd_status status =
        fclose(stream) == 0 && printed ? write_front(xml, draft, text, length) : RMD_NO_MEMORY();
    free(text);
    return status;
}
