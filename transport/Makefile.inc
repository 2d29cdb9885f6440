noinst_LIBRARIES += libtransport.a
libtransport_a_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS) $(UCX_CFLAGS) $(UV_CFLAGS) $(SODIUM_CFLAGS)
libtransport_a_SOURCES = transport/backend.h transport/council.c transport/council.h transport/jobs.c \
	transport/jobs.h transport/mail.c transport/mail.h transport/self.c transport/thread.c transport/thread.h \
	transport/transport.c transport/transport.h

# For whoever links libtransport.a.
TRANSPORT_LIBS = $(MPI_LIBS) $(UCX_LIBS) $(UV_LIBS) $(SODIUM_LIBS)
