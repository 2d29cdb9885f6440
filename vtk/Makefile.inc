# Link in this order: libsnapshot.a libvtk.a libbase.a $(ZLIB_LIBS).
noinst_LIBRARIES += libsnapshot.a libvtk.a
libsnapshot_a_SOURCES = daemon/snapshot.c daemon/snapshot.h formats/data_write.c formats/data_write.h \
	formats/dump.c formats/dump.h formats/rows.c formats/rows.h
libvtk_a_CPPFLAGS = $(AM_CPPFLAGS) $(ZLIB_CFLAGS)
libvtk_a_SOURCES = vtk/array.c vtk/array.h vtk/grid.c vtk/grid.h vtk/grid_read.c vtk/grid_read.h \
	vtk/particles.c vtk/particles.h vtk/points.c vtk/points.h vtk/series.c vtk/series.h vtk/xml.c vtk/xml.h
