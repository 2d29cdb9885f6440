EXTRA_DIST += debian/changelog debian/control debian/copyright debian/dirs debian/postinst debian/postrm \
	debian/prerm debian/rules debian/source/format
