# The checks, as the libFuzzer program framelane-fuzz or else as tests that replay their corpus.

if(NOT FRAMELANE_SANITIZE MATCHES fuzzer)
  # The pipelines' checks are replayed by test-plan, which the sanitizers run too.
  find_package(GTest REQUIRED)
  add_library(fuzz-replay OBJECT check.cpp replay_test.cpp)
  target_include_directories(fuzz-replay PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(fuzz-replay PRIVATE framelane-test-support GTest::gtest)
  target_compile_definitions(fuzz-replay PRIVATE FRAMELANE_FUZZ_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(fuzz-replay PRIVATE -O0)
endif()

foreach(family audio document infer overlay scan sima)
  if(NOT TARGET framelane-${family})
    message(STATUS "Not building the parsers' fuzz checks: they need the ${family} family")
    return()
  endif()
endforeach()
pkg_check_modules(FUZZED REQUIRED IMPORTED_TARGET libarchive libavcodec libavformat libavutil libhwy
                  libjpeg liblzma libpng libqpdf libtiff-4 libwebp libwebpdemux libwebpmux zlib)

set(checks compat.cpp decoding.cpp documents.cpp linked_modules.cpp models.cpp onnx_text.cpp
           pictures.cpp tensors.cpp text_files.cpp values.cpp video.cpp
           ${PROJECT_SOURCE_DIR}/apps/y4m_player/y4m_reader.cpp
           ${PROJECT_SOURCE_DIR}/tests/modules/image/codecs/plain_jpeg.cpp)
if(FRAMELANE_SANITIZE MATCHES fuzzer)
  set(program framelane-fuzz)
  add_executable(${program} ${checks} check.cpp pipelines.cpp target.cpp
                 ${PROJECT_SOURCE_DIR}/tests/modules/cudnn/host_run.cpp
                 ${PROJECT_SOURCE_DIR}/tests/plan/made_up_modules.cpp)
  target_link_libraries(${program} PRIVATE framelane-plan)
  target_link_options(${program} PRIVATE -fsanitize=fuzzer)
else()
  set(program test-fuzz)
  framelane_add_test(fuzz SOURCES ${checks} LIBRARIES cudnn-on-host fuzz-replay)
endif()
target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(${program} SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_compile_options(${program} PRIVATE
  -include ${PROJECT_SOURCE_DIR}/src/modules/document/pdf/qpdf_prelude.h)
target_compile_definitions(${program} PRIVATE FRAMELANE_HAS_COMPRESSION)
target_link_libraries(${program} PRIVATE
  framelane-cudnn-plan framelane-graph framelane-image-color framelane-infer-parts framelane-io-parts
  framelane-sima-keys framelane-tensor-stages framelane-tiff-file PkgConfig::FUZZED ${CMAKE_DL_LIBS})

# Links only these sources of a library, so that `make fuzz` need not compile the rest. The test
# takes the library's own objects, unless those are batches.
function(fuzz_parts_of target folder)
  if(FRAMELANE_UNITY OR FRAMELANE_SANITIZE MATCHES fuzzer)
    list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/${folder}/\\0.cpp")
    target_sources(${program} PRIVATE ${ARGN})
  else()
    list(JOIN ARGN "|" names)
    target_sources(${program} PRIVATE
      "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,/(${names})[.]cpp[.]o$>")
  endif()
endfunction()

fuzz_parts_of(framelane src/run control_line metrics_response shard)
fuzz_parts_of(framelane-cli apps/framelane shard_text)
fuzz_parts_of(framelane-image-codecs src/modules/image/codecs
  bmp codec heif jpeg jpeg_huffman jpeg_idct jpeg_scan_hook pixels png pnm signatures tiff_decode
  tiff_encode webp)
framelane_use_highway(${PROJECT_SOURCE_DIR}/src/modules/image/codecs/jpeg_idct.cpp)
fuzz_parts_of(framelane-document src/modules/document
  document gathered_pages spool stored_picture pdf/geometry pdf/operations pdf/page_content
  pdf/page_image pdf/page_moves pdf/page_painting pdf/pdf_document pdf/pdf_editor pdf/pdf_file
  pdf/pdf_output pdf/pdf_picture pdf/spooled_images pdf/stream_data tiff/tiff_document
  tiff/tiff_page)
fuzz_parts_of(framelane-video-parts src/modules/video
  av/bitstream_filter av/concealment_watch av/library av/nal_units av/packet encode/encode_settings
  live/network_address read/clock_time record/moment record/tree_layout)
fuzz_parts_of(framelane-audio src/modules/audio speech/model_file)
fuzz_parts_of(framelane-tensor src/modules/tensor read/npy_header stages/stage_modules)
fuzz_parts_of(framelane-decode src/modules/vision/decode labels)
fuzz_parts_of(framelane-track src/modules/track/files
  decoders detection_file detection_rows sequence_info text_input)
fuzz_parts_of(framelane-overlay-parts src/modules/overlay shape_list)
fuzz_parts_of(framelane-scan-sheet src/modules/scan sheet/properties sheet/settings)
fuzz_parts_of(framelane-sima src/compat/sima
  buffer_layout config model_pack pack_archive pack_files pack_sequence stage translate)
fuzz_parts_of(framelane-unpaper src/compat/unpaper
  command_line name_pattern option_table run_options stage_options values)
fuzz_parts_of(framelane-aprapipes src/compat/aprapipes entry file_reader_module index_pattern)
