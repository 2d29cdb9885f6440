# Link with libformats.a libbase.a $(ZLIB_LIBS); md/potential.c alone needs only libbase.a.
noinst_LIBRARIES += libpotentials.a
libpotentials_a_SOURCES = daemon/forces.c daemon/forces.h daemon/forces_eam.c daemon/forces_lj.c \
	daemon/forces_parts.h daemon/forces_table.c formats/curves.c formats/curves.h formats/eam.c formats/eam.h \
	formats/eam_curves.c formats/potential_file.c formats/potential_file.h formats/table.c formats/table.h \
	formats/table_curves.c md/potential.c md/potential.h
