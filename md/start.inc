# Link with libbase.a.
noinst_LIBRARIES += libstart.a
libstart_a_SOURCES = md/census.c md/census.h md/fate.h md/motif.c md/motif.h md/recipe.c md/recipe.h \
	md/shuffle.h md/sites.h md/start.c md/start.h
