#pragma once

#include <array>
#include <memory>
#include <optional>

#include "framelane/module.h"
#include "modules/image/codecs/jpeg_markers.h"
#include "modules/image/nvjpeg/library.h"

namespace framelane::nvjpeg {

/// A file that is to be decoded on the GPU.
struct Decoding {
  Frame file;
  codecs::JpegHeader header;
  Payload pixels;  ///< As stored, before any orientation.

  bool is_gray() const { return header.components == 1; }
  nvjpegOutputFormat_t output_format() const {
    return is_gray() ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_RGBI;
  }
  /// Allocates `pixels`, and describes them to nvJPEG.
  nvjpegImage_t allocate(StepContext& context);
};

/// What comes before and after nvJPEG, whichever of its decoders is used. Thread-safe.
class DecodeRules {
 public:
  DecodeRules(const StepSetup& setup, Registry& registry);

  /// Nothing unless `frame` is a whole, sequential, 8-bit grey or YCbCr JPEG within the pixel
  /// limit. The CPU decodes anything else faster, or says what is wrong with it.
  std::optional<Decoding> accept(const Frame& frame) const;
  /// Sends the picture, upright and with its metadata, once its decoding has been queued.
  void send(Decoding decoding, StepContext& context) const;

 private:
  int64_t max_pixels_;
  bool autorotate_;
  std::array<std::unique_ptr<Step>, 9> upright_steps_;  ///< By EXIF orientation.
};

/// Workers that reading, encoding and writing need at the engines' speed.
inline constexpr int kThreadsForOtherSteps = 5;

/// How files are dealt out: of each round, the first go to the JPEG engines and the rest to CUDA
/// kernels. A file's index decides, so that it takes the same route in every run.
struct Round {
  int engine_files = 0;
  int kernel_files = 1;

  int size() const { return engine_files + kernel_files; }
  bool gives_to_engines(const FrameInfo& file) const {
    return static_cast<int>(file.index % size()) < engine_files;
  }
};

/// Decodes batches on the JPEG engines, and passes on the files that it leaves to the next stage.
std::unique_ptr<Step> make_engine_decoder(std::shared_ptr<const DecodeRules> rules, Round round);
/// Decodes the kernels' share of each round, and passes everything else on.
std::unique_ptr<Step> make_sharing_kernel_decoder(std::shared_ptr<const DecodeRules> rules,
                                                  Round round, int threads);
/// Decodes every file that is left with CUDA kernels, or refuses it. Passes pictures on.
std::unique_ptr<Step> make_last_kernel_decoder(std::shared_ptr<const DecodeRules> rules,
                                               Round round, int threads);

}  // namespace framelane::nvjpeg
