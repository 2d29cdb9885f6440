noinst_LIBRARIES += libvtk.a
libvtk_a_CPPFLAGS = $(AM_CPPFLAGS) $(ZLIB_CFLAGS)
libvtk_a_SOURCES = vtk/array.c vtk/array.h vtk/grid.c vtk/grid.h vtk/grid_read.c vtk/grid_read.h \
	vtk/particles.c vtk/particles.h vtk/points.c vtk/points.h vtk/series.c vtk/series.h vtk/xml.c vtk/xml.h
