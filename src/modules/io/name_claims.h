#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "modules/io/fingerprint_set.h"

namespace framelane::io {

/// The output names that a run has used. Thread-safe.
class NameClaims {
 public:
  /// A run makes all its steps before a frame moves, so writers share a table until it is used.
  static std::shared_ptr<NameClaims> for_new_writer();

  /// Throws Error if the name is taken.
  void claim(const std::string& path);

 private:
  static std::filesystem::path working_folder();
  bool empty();

  const std::filesystem::path working_folder_ = working_folder();
  std::mutex mutex_;
  FingerprintSet names_;
};

}  // namespace framelane::io
