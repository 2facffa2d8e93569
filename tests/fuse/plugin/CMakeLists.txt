framelane_add_family(solarize SOURCES solarize.cpp FOLDER ${PROJECT_BINARY_DIR}/lib/test-plugins)
framelane_embed_sources(framelane-solarize solarize_fragment.h)
