pkg_check_modules(QPDF QUIET IMPORTED_TARGET libqpdf>=11.3)
if(NOT QPDF_FOUND OR NOT TARGET framelane-tiff-file)
  framelane_skip_family(document
    MODULES DocumentReader DocumentWriter
    ADVICE "install libqpdf-dev, poppler-utils and the image family's libraries, and build again")
  return()
endif()

framelane_add_family(document
  SOURCES
    child_process.cpp document.cpp document_reader.cpp document_target.cpp document_writer.cpp
    gather_step.cpp gathered_pages.cpp spool.cpp stored_picture.cpp
    pdf/geometry.cpp pdf/operations.cpp pdf/page_content.cpp pdf/page_image.cpp pdf/page_moves.cpp
    pdf/page_painting.cpp pdf/pdf_document.cpp pdf/pdf_editor.cpp pdf/pdf_file.cpp
    pdf/pdf_output.cpp pdf/pdf_picture.cpp pdf/renderer.cpp pdf/spooled_images.cpp
    pdf/stream_data.cpp
    tiff/tiff_document.cpp tiff/tiff_output.cpp tiff/tiff_page.cpp
  LIBRARIES framelane-io-parts framelane-tiff-file PkgConfig::QPDF)
target_compile_options(framelane-document PRIVATE
  -include ${CMAKE_CURRENT_SOURCE_DIR}/pdf/qpdf_prelude.h)
