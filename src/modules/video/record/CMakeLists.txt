target_sources(framelane-video-parts PRIVATE
  archive_survey.cpp backward_player.cpp catalog.cpp confined_folder.cpp forward_player.cpp
  history.cpp moment.cpp range_exporter.cpp recording_clock.cpp recording_file.cpp tree_layout.cpp)
target_sources(framelane-video PRIVATE
  archive_space_manager.cpp mp4_reader_source.cpp mp4_writer_sink.cpp multimedia_queue.cpp
  playback_step.cpp thumbnail_list_generator.cpp)
