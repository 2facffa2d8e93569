// From the bytes of a compressed or UTF-16 file to text, a piece at a time.
#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace framelane::track_files {

class Decoder {
 public:
  Decoder() = default;
  virtual ~Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  /// Takes what it can from the front of `bytes`, and returns how much of `text` it has filled.
  /// `is_last` says that no bytes follow these. Throws Error if they are damaged or cut short.
  virtual size_t decode(std::string_view& bytes, bool is_last, std::span<char> text) = 0;
};

inline constexpr size_t kSignatureBytes = 6;

/// For a file that begins with `start`, which has kSignatureBytes unless the file is shorter.
std::unique_ptr<Decoder> decoder_for(std::string_view start);

}  // namespace framelane::track_files
