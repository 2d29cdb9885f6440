CORE_TESTS = tests/unit/test_block tests/unit/test_device tests/unit/test_pipeline tests/unit/test_plan \
	tests/unit/test_pool tests/unit/test_schedule
check_PROGRAMS += $(CORE_TESTS)
TESTS += $(CORE_TESTS)

CORE_TEST_FILES = tests/unit/dice.h tests/unit/sandbox.c tests/unit/sandbox.h
CORE_TEST_LIBS = libblocks.a libbase.a $(CMOCKA_LIBS)

tests_unit_test_block_SOURCES = tests/unit/test_block.c $(CORE_TEST_FILES)
tests_unit_test_block_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_block_LDADD = $(CORE_TEST_LIBS)

tests_unit_test_device_SOURCES = tests/unit/test_device.c $(CORE_TEST_FILES)
tests_unit_test_device_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_device_LDADD = libdevice.a $(CORE_TEST_LIBS)

tests_unit_test_pipeline_SOURCES = tests/unit/test_pipeline.c tests/unit/toy.c tests/unit/toy.h \
	tests/unit/toy_client.c tests/unit/toy_client.h $(CORE_TEST_FILES)
tests_unit_test_pipeline_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_pipeline_LDADD = libpipeline.a libtransport.a libdevice.a $(CORE_TEST_LIBS)

tests_unit_test_plan_SOURCES = tests/unit/test_plan.c $(CORE_TEST_FILES)
tests_unit_test_plan_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_plan_LDADD = libpipeline.a $(CORE_TEST_LIBS)

tests_unit_test_pool_SOURCES = tests/unit/test_pool.c $(CORE_TEST_FILES)
tests_unit_test_pool_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_pool_LDADD = $(CORE_TEST_LIBS)

tests_unit_test_schedule_SOURCES = tests/unit/test_schedule.c $(CORE_TEST_FILES)
tests_unit_test_schedule_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_test_schedule_LDADD = libpipeline.a $(CORE_TEST_LIBS)
