enable_language(C)
framelane_add_family(report-stage SOURCES module.cpp report_stage.c
                     FOLDER ${PROJECT_BINARY_DIR}/lib/test-plugins)
set_source_files_properties(report_stage.c PROPERTIES COMPILE_OPTIONS "-std=c99;-pedantic")
