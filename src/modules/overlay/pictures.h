// What the family's steps share: finding their picture, and getting it ready for a Backend.
#pragma once

#include <atomic>
#include <span>
#include <string_view>
#include <vector>

#include "framelane/join_step.h"
#include "modules/overlay/backend.h"

namespace framelane::overlay {

/// The attachment in which FramesMuxer bundles its second input.
inline constexpr std::string_view kSecondInput = "input_2";

struct Inputs {
  Frame picture;                  ///< Null if the first input skipped this index.
  std::vector<Payload> records;   ///< Those that came as frames of their own.
  std::vector<Payload> attached;  ///< Records that travel with those frames.
};

/// A step that draws records on pictures, which may each come on either input.
class RecordsStep : public Step, public LedByFirstInput {
 public:
  StepTraits traits() const final { return {.join = JoinMode::Zip}; }
  bool is_spent() const final { return second_has_records_; }

 protected:
  /// Takes over a joined set. The picture is the first frame that is one, or else the one that the
  /// first input's records travel with. Throws Error if there is none.
  Inputs split_inputs(std::span<Frame> frames, const Backend& backend, StepContext& context);

 private:
  std::atomic<bool> second_has_records_ = false;
};

/// `frame`, or a copy of it if anyone else can see its pixels.
Frame writable(Frame frame, const Backend& backend, StepContext& context);
/// For attachments, which the planner may know nothing of: `payload` in the backend's memory.
Payload within_reach(const Payload& payload, const Backend& backend, StepContext& context);

/// With only the place and number of the records filled in.
Figures figures_over(const Payload& records);

/// `row` is three gains and a bias, for samples over their largest value.
Mix make_mix(const std::array<double, 4>& row, int most_in, int most_out);
int largest_level(PixelFormat format);

struct Placement {
  int left = 0;
  int top = 0;
  double opacity = 1;
  bool uses_alpha = true;  ///< Whether the source's own counts.
};

/// With only the source and the mixes filled in.
Stamp stamp_from(const ImageView& source, const ImageFormat& target);
/// `frame` with the source of `stamp` laid over it, clipped at its borders.
Frame stamped(Frame frame, Stamp stamp, const Placement& placement, const Backend& backend,
              StepContext& context);

}  // namespace framelane::overlay
