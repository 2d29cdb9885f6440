check_PROGRAMS += tests/unit/test_potentials
TESTS += tests/unit/test_potentials

tests_unit_test_potentials_SOURCES = tests/unit/test_potentials.c tests/unit/sandbox.c tests/unit/sandbox.h
tests_unit_test_potentials_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_potentials_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
