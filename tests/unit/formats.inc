check_PROGRAMS += tests/unit/test_case tests/unit/test_data
TESTS += tests/unit/test_case tests/unit/test_data

tests_unit_test_case_SOURCES = tests/unit/test_case.c tests/unit/sandbox.c tests/unit/sandbox.h
tests_unit_test_case_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_case_LDADD = libformats.a libbase.a $(INIH_LIBS) $(CMOCKA_LIBS)

tests_unit_test_data_SOURCES = tests/unit/test_data.c tests/unit/sandbox.c tests/unit/sandbox.h
tests_unit_test_data_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) $(ZLIB_CFLAGS)
tests_unit_test_data_LDADD = libformats.a libbase.a $(ZLIB_LIBS) $(CMOCKA_LIBS)
