if(NOT TARGET framelane-video-parts)
  set(advice "libavcodec-dev, libavformat-dev and libswscale-dev, and build again")
  framelane_skip_family(audio
    MODULES AudioReader AudioDecode AudioResample AudioWriter AudioToTextXForm
    ADVICE "install ${advice}")
  framelane_skip_family(microphone MODULES AudioCaptureSrc ADVICE "install libasound2-dev, ${advice}")
  return()
endif()

# The parts that both families and the tests link.
add_library(framelane-audio-parts STATIC sound.cpp speech/speech_splitter.cpp)
target_link_libraries(framelane-audio-parts PUBLIC framelane-core fmt::fmt)

framelane_add_family(audio
  SOURCES audio_decode.cpp audio_reader.cpp audio_resample.cpp audio_writer.cpp resampler.cpp
          sound_decoder.cpp wav_file.cpp speech/audio_to_text.cpp speech/model_file.cpp
  LIBRARIES framelane-audio-parts framelane-video-parts framelane-io-parts PkgConfig::SWRESAMPLE)

pkg_check_modules(ALSA QUIET IMPORTED_TARGET alsa)
if(ALSA_FOUND)
  framelane_add_family(microphone SOURCES capture/audio_capture.cpp capture/microphone.cpp
    LIBRARIES framelane-audio-parts framelane-video-parts PkgConfig::ALSA)
else()
  framelane_skip_family(microphone MODULES AudioCaptureSrc
    ADVICE "install libasound2-dev, and build again")
endif()

# AudioToTextXForm loads this when a run starts, so it can be described and planned without.
set(fetched ${PROJECT_SOURCE_DIR}/.deps/whisper)
find_path(WHISPER_INCLUDE_DIR whisper.h HINTS ${fetched}/include NO_CACHE)
find_library(WHISPER_LIBRARY whisper HINTS ${fetched}/lib NO_CACHE)
if(WHISPER_INCLUDE_DIR AND WHISPER_LIBRARY)
  _framelane_add_loadable(framelane-whisper ${FRAMELANE_FAMILY_DIR} speech/whisper_transcriber.cpp
                          ${WHISPER_LIBRARY})
  target_include_directories(framelane-whisper SYSTEM PRIVATE ${WHISPER_INCLUDE_DIR})
  add_dependencies(framelane-audio framelane-whisper)
else()
  message(STATUS "AudioToTextXForm will not run: whisper.cpp is missing; see docs/modules/audio.md")
  file(REMOVE ${FRAMELANE_FAMILY_DIR}/libframelane-whisper.so)
endif()
