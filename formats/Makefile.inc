# Link with libbase.a $(INIH_LIBS) $(ZLIB_LIBS).
noinst_LIBRARIES += libformats.a
libformats_a_CPPFLAGS = $(AM_CPPFLAGS) $(INIH_CFLAGS) $(ZLIB_CFLAGS)
libformats_a_SOURCES = formats/case.c formats/case.h formats/case_check.c formats/case_fields.c \
	formats/case_fields.h formats/case_format.c formats/case_keys.c formats/case_keys.h formats/case_names.c \
	formats/case_names.h formats/case_origins.c formats/case_origins.h formats/case_phrases.c \
	formats/case_places.c formats/case_places.h \
	formats/case_read.c formats/case_read.h formats/case_values.c formats/case_values.h \
	formats/csv.c formats/csv.h formats/data.c formats/data.h formats/data_atoms.c formats/data_header.c formats/data_reader.h \
	formats/data_style.c formats/data_style.h formats/data_types.c formats/lines.c formats/lines.h \
	formats/number.c formats/number.h formats/sheet.c formats/sheet.h
