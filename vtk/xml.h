/* The XML around the appended data of a VTK file. It holds the arrays' offsets, so it is written last, into
 * room that was left for it. */
#ifndef RMD_VTK_XML_H
#define RMD_VTK_XML_H

#include "vtk/array.h"

#include <stdio.h>

/* Room for the XML of a file with no arrays, and for each array's element with a name of up to 32 letters. */
enum { RMD_VTK_XML_BYTES = 4200, RMD_VTK_ELEMENT_BYTES = 160 };

typedef struct {
    const char *type;       /* of the data set */
    const char *attributes; /* of the data set's element, each after a space */
    double time;
    bool compress;
    void (*print_piece)(FILE *xml, const void *context);
    const void *context;
    uint64_t data_start, data_end; /* in the file */
} rmd_vtk_xml;

/* Fills the draft up to data_start, and closes the tags at data_end. */
rmd_status rmd_vtk_xml_write(const rmd_vtk_xml *xml, rmd_draft *draft);
/* For print_piece: an element `tag` that lists some arrays. */
void rmd_vtk_xml_print_arrays(FILE *xml, const char *tag, const rmd_vtk_array *arrays, size_t count);

#endif
