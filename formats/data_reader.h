/* What the parts of the data file reader share. Private to formats/data*.c. */
#ifndef RMD_DATA_READER_H
#define RMD_DATA_READER_H

#include "formats/data.h"
#include "formats/lines.h"

enum { RMD_MAX_DECLARED_TYPES = UINT16_MAX };

typedef struct {
    char *name;
    int64_t type;
    uint64_t line;
} rmd_type_label;

/* rmd_data_read frees what this holds, on failure too. */
typedef struct {
    rmd_lines lines;
    rmd_data *data;
    uint64_t free_bytes;
    int64_t atoms, types;   /* as the header claims them */
    const char *section;    /* the one being read */
    rmd_type_label *labels; /* in the order of their names, once their section is read */
    size_t label_count;
} rmd_data_reader;

/* data.c */

/* Whether the line starts a section that is known. */
bool rmd_data_at_section(const rmd_data_reader *reader);
/* Moves to the section's row number `row`, from 0, and refuses a section that ends before it. */
rmd_status rmd_data_next_row(rmd_data_reader *reader, int64_t row, int64_t rows);

/* data_header.c: reads from the start of the file, and stops on the first section's keyword or at the end. */

rmd_status rmd_data_read_header(rmd_data_reader *reader);

/* The readers of sections start on the keyword and stop on the last row. */

/* data_types.c */

/* The type that a number or a label stands for; 0 if there is none. */
int64_t rmd_data_type_of(const rmd_data_reader *reader, const char *word);
rmd_status rmd_data_read_labels(rmd_data_reader *reader);
rmd_status rmd_data_read_masses(rmd_data_reader *reader);
rmd_status rmd_data_read_pair_coeffs(rmd_data_reader *reader);
rmd_status rmd_data_read_pair_ij_coeffs(rmd_data_reader *reader);

/* data_atoms.c */

/* The most memory that reading so many atoms takes. */
uint64_t rmd_data_reading_bytes(int64_t atoms);
rmd_status rmd_data_read_atoms(rmd_data_reader *reader);
rmd_status rmd_data_read_velocities(rmd_data_reader *reader);

#endif
