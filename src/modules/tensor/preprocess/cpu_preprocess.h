#pragma once

#include <array>
#include <optional>

#include "modules/image/ops/cpu/color_rows.h"
#include "modules/tensor/preprocess/preparation.h"

namespace framelane::tensor {

/// Preprocess in host memory: the image family resizes and converts, and a table gives what each
/// level ends as. Thread-safe.
class CpuPreprocess {
 public:
  /// `preparation` must outlive it.
  explicit CpuPreprocess(const Preparation& preparation);

  void run(const ImageView& picture, const Fitting& fitting, uint8_t* content) const;

 private:
  using Mix = std::optional<ops::cpu::ChannelMix>;

  bool makes_float_planes() const;
  /// The matrix, if pixels of this format can be converted while they are stored.
  Mix mix_for(const ImageFormat& pixels, const Fitting& fitting) const;
  template <class Word>
  void store(const ImageView& pixels, const Mix& mix, const Fitting& fitting,
             uint8_t* content) const;

  const Preparation& preparation_;
  std::shared_ptr<const ImageOperation> converter_;
  // For each of the output's channels.
  std::array<std::array<kernel::Bits, 256>, 3> tables_{};
  std::array<int, 3> colours_{};
  std::array<int, 3> fills_{};
};

}  // namespace framelane::tensor
