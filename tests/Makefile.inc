EXTRA_DIST += tests/fixtures tests/system

if HAVE_CMOCKA
include tests/unit/checkpoint.inc
include tests/unit/core.inc
include tests/unit/formats.inc
include tests/unit/potentials.inc
include tests/unit/transport.inc
include tests/unit/vtk.inc
include tests/fuzz/Makefile.inc
else
check-local:
	@echo "the unit tests need cmocka: run scripts/install-deps, then configure again" >&2; exit 1
endif
