bin_PROGRAMS = ringmd
ringmd_SOURCES = daemon/atoms.c daemon/atoms.h daemon/clerk.c daemon/clerk.h daemon/commands.h \
	daemon/control.c daemon/control.h daemon/convert.c daemon/devices.c daemon/directory.c \
	daemon/directory.h daemon/engine.c daemon/engine.h daemon/fields.c daemon/fields.h daemon/headroom.c \
	daemon/headroom.h daemon/health.c daemon/health.h daemon/history.c daemon/history.h daemon/job.c \
	daemon/job.h daemon/json.c daemon/json.h daemon/keeper.c daemon/keeper.h daemon/ledger.c daemon/ledger.h \
	daemon/main.c daemon/means.c daemon/means.h daemon/members.c daemon/members.h daemon/notes.c \
	daemon/notes.h daemon/opening.c daemon/opening.h daemon/options.c daemon/options.h daemon/outline.h \
	daemon/plan.c daemon/planner.c daemon/planner.h daemon/profile.c daemon/profile.h daemon/progress.c \
	daemon/progress.h daemon/recorder.c daemon/recorder.h daemon/ring.c daemon/ring.h daemon/run.c \
	daemon/settings.c daemon/settings.h daemon/sizing.c daemon/sizing.h daemon/summary.c daemon/summary.h \
	daemon/system.c daemon/system.h daemon/instance.c daemon/instance.h daemon/verify.c
ringmd_SOURCES += daemon/changes.c daemon/changes.h daemon/ctl.c daemon/deadline.c daemon/deadline.h \
	daemon/desk.c daemon/desk.h daemon/loop.h daemon/metrics.c daemon/metrics.h daemon/notify.c \
	daemon/notify.h daemon/reply.c daemon/reply.h daemon/request.h daemon/roll.c daemon/roll.h \
	daemon/runtime.c daemon/runtime.h daemon/server.c daemon/server.h daemon/socket.c daemon/socket.h \
	daemon/standing.h daemon/status.c daemon/status.h daemon/steward.c daemon/steward.h daemon/vitals.c \
	daemon/vitals.h daemon/readout.c daemon/readout.h daemon/signals.c daemon/signals.h
ringmd_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS) $(UV_CFLAGS) $(SYSTEMD_CFLAGS)
ringmd_LDADD = libsnapshot.a libvtk.a libcheckpoint.a libformats.a $(MD_LIBS) libpipeline.a libtransport.a \
	libdevice.a libblocks.a libbase.a $(TRANSPORT_LIBS) $(INIH_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) \
	$(SYSTEMD_LIBS)
