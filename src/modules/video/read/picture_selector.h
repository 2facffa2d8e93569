#pragma once

#include "modules/video/av/packet.h"
#include "modules/video/read/display_order.h"

namespace framelane::video {

/// How many more pictures a source may send, over all its streams. Null stands for no limit.
using PictureBudget = std::shared_ptr<uint64_t>;

/// Of the shown pictures, in display order, keeps the first and each that is `every` on, for as
/// long as the budget lasts, and hides the rest.
class PictureSelector {
 public:
  PictureSelector(int every, PictureBudget budget) : every_(every), budget_(std::move(budget)) {}

  void push(Packet packet);
  /// Says that every later picture is shown after all so far.
  void settle() { order_.settle(); }
  std::optional<Packet> pop();
  /// Drops what it holds, and counts from the next picture.
  void restart();

  bool hides_any() const { return every_ > 1 || budget_; }
  /// Whether it has given out its last picture.
  bool is_spent() const { return budget_ && *budget_ == 0 && given_ == granted_; }

 private:
  bool grant(uint64_t ordinal);

  int every_;
  PictureBudget budget_;
  DisplayOrder<Packet> order_;
  uint64_t granted_ = 0;
  uint64_t given_ = 0;
};

}  // namespace framelane::video
