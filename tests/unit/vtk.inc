check_PROGRAMS += tests/unit/test_snapshot tests/unit/test_vtk
TESTS += tests/unit/test_snapshot tests/unit/test_vtk

OUTPUT_TEST_FILES = tests/unit/sandbox.c tests/unit/sandbox.h tests/unit/written.c tests/unit/written.h
OUTPUT_TEST_LIBS = libvtk.a libbase.a $(ZLIB_LIBS) $(CMOCKA_LIBS)

tests_unit_test_snapshot_SOURCES = tests/unit/test_snapshot.c $(OUTPUT_TEST_FILES)
tests_unit_test_snapshot_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) $(ZLIB_CFLAGS)
tests_unit_test_snapshot_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)

tests_unit_test_vtk_SOURCES = tests/unit/test_vtk.c $(OUTPUT_TEST_FILES)
tests_unit_test_vtk_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) $(ZLIB_CFLAGS)
tests_unit_test_vtk_LDADD = $(OUTPUT_TEST_LIBS)
