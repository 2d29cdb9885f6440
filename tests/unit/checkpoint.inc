check_PROGRAMS += tests/unit/test_checkpoint
TESTS += tests/unit/test_checkpoint

tests_unit_test_checkpoint_SOURCES = tests/unit/test_checkpoint.c tests/unit/sandbox.c tests/unit/sandbox.h
tests_unit_test_checkpoint_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) $(JANSSON_CFLAGS)
tests_unit_test_checkpoint_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
