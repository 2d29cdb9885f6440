check_PROGRAMS += tests/unit/test_handshake tests/unit/test_meeting tests/unit/test_transport
TESTS += tests/unit/test_handshake tests/unit/test_meeting tests/unit/test_transport

RING_TEST_FILES = tests/unit/ring_launch.c tests/unit/ring_launch.h tests/unit/ring_rank.c tests/unit/ring_rank.h
RING_TEST_LIBS = libtransport.a libbase.a $(TRANSPORT_LIBS) $(CMOCKA_LIBS)

tests_unit_test_handshake_SOURCES = tests/unit/test_handshake.c
tests_unit_test_handshake_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_handshake_LDADD = $(RING_TEST_LIBS)

tests_unit_test_meeting_SOURCES = tests/unit/test_meeting.c $(RING_TEST_FILES)
tests_unit_test_meeting_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_meeting_LDADD = $(RING_TEST_LIBS)

tests_unit_test_transport_SOURCES = tests/unit/test_transport.c $(RING_TEST_FILES)
tests_unit_test_transport_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_transport_LDADD = $(RING_TEST_LIBS)
