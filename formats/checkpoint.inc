# Link with libpotentials.a libblocks.a libbase.a $(JANSSON_LIBS).
noinst_LIBRARIES += libcheckpoint.a
libcheckpoint_a_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
libcheckpoint_a_SOURCES = formats/checkpoint.h formats/checkpoint_damage.c formats/checkpoint_damage.h \
	formats/checkpoint_json.c formats/checkpoint_json.h formats/checkpoint_manifest.c \
	formats/checkpoint_manifest.h formats/checkpoint_potential.c formats/checkpoint_potential.h \
	formats/checkpoint_read.c formats/checkpoint_remove.c formats/checkpoint_seal.c \
	formats/checkpoint_seal.h formats/checkpoint_write.c
