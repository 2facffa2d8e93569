#pragma once

#include <string>

#include "file_job.h"

namespace framelane::bench {

/// The files and the steps of the photo workloads.
class PhotoJob : public FileJob {
 public:
  /// Throws if `input` is no JPEG that can be halved.
  PhotoJob(const std::string& input, int count);

  std::string title() const;
  /// The steps between reader and writer, in the one-line form.
  std::string operations() const;
};

}  // namespace framelane::bench
