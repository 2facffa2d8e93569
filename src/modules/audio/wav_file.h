#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include "core/output_file.h"
#include "modules/audio/sound.h"
#include "modules/video/write/descriptor_io.h"

namespace framelane::audio {

/// A WAV file that is being written. Past 4 GiB it becomes RF64. Every call throws Error.
class WavFile {
 public:
  /// The element is I16, I32 or F32. `should_give_up` ends a wait for a full pipe.
  WavFile(std::unique_ptr<OutputFile> file, const SoundShape& shape,
          std::function<bool()> should_give_up);

  void write(const Payload& samples);
  /// Completes the header, and gives the file its name.
  void commit();

 private:
  void check(int status) const;

  std::unique_ptr<OutputFile> file_;
  video::DescriptorIo io_;
  std::unique_ptr<AVFormatContext, void (*)(AVFormatContext*)> muxer_{nullptr,
                                                                      avformat_free_context};
  int64_t written_ = 0;  // Samples in each channel.
};

}  // namespace framelane::audio
