#pragma once

#include <string>

#include "picture.h"
#include "video_set.h"

namespace framelane::bench {

/// Videos to be turned into RGB of a third the size.
class VideoJob : public VideoSet {
 public:
  VideoJob(const Options& options, int streams, int frames);

  const Picture& expected() const { return expected_; }
  std::string full_title() const;
  /// The modules after the decoder, in the one-line form.
  std::string operations() const;
  Check check(const std::string& name, const Run& run) const;

 private:
  Picture expected_;
};

}  // namespace framelane::bench
