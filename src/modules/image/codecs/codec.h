// What ImageDecode and ImageEncode hand to the code of each file format.
#pragma once

#include <csetjmp>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "framelane/image_metadata.h"
#include "framelane/step.h"
#include "modules/image/codecs/bitmap.h"
#include "modules/image/codecs/bytes.h"
#include "modules/image/codecs/output_buffer.h"

namespace framelane::codecs {

struct DecodeOptions {
  int64_t max_pixels = 0;
  bool autorotate = true;
  std::function<int(const ImageFormat&)> tolerated_reduction;
};

/// One file on its way to pixels. A decoder calls allocate() and fills in the rest.
struct DecodeJob {
  Bytes file;
  std::string_view format_name;  ///< For messages, such as `JPEG`.
  const DecodeOptions& options;
  StepContext& context;

  Payload pixels;       ///< As stored: ImageDecode turns them upright.
  int orientation = 1;  ///< EXIF's.
  ImageMetadata metadata;
  Diagnostics warnings;

  /// Sets `pixels`. Throws Error for an empty picture or one above the limit.
  ImageView allocate(PixelFormat format, int64_t width, int64_t height);
  /// Sets the EXIF block and the orientation in it.
  void set_exif(Bytes block);
  /// Warns that the file has more than one `unit`, such as a page. `fix` replaces the usual one.
  void warn_of_more(std::string_view unit, std::string_view fix = {});

  [[noreturn]] void throw_damaged(std::string_view detail) const;
  /// `variant` is a noun phrase, such as `12-bit JPEG`.
  [[noreturn]] static void throw_unsupported(std::string_view variant);
};

enum class Subsampling { Chroma420, Chroma422, Chroma444 };

struct EncodeOptions {
  int quality = 0;
  Subsampling subsampling = Subsampling::Chroma420;
  bool lossless = false;
  bool top_down = false;
};

/// One picture on its way to a file, in a pixel format that its encoder takes.
struct EncodeJob {
  ImageView image;
  std::string_view format_name;
  const EncodeOptions& options;
  const ImageMetadata& metadata;
  OutputBuffer& output;
  Diagnostics& warnings;
  /// The same pixels, when they are to be stored in one bit each by a format that can.
  const Bitmap* bitmap = nullptr;

  /// Warns that each of these is left out, if the picture has it, since the format cannot hold it.
  void lose_resolution() const;
  void lose_exif() const;
  void lose_color_and_xmp() const;

  /// Throws Error if a side of the picture is longer than the format allows.
  void check_sides(int longest) const;
  [[noreturn]] void throw_failed(std::string_view detail) const;
};

void decode_bmp(DecodeJob& job);
void decode_heif(DecodeJob& job);
void decode_jpeg(DecodeJob& job);
void decode_png(DecodeJob& job);
void decode_pnm(DecodeJob& job);
void decode_tiff(DecodeJob& job);
void decode_webp(DecodeJob& job);

void encode_bmp(const EncodeJob& job);
void encode_jpeg(const EncodeJob& job);
void encode_pbm(const EncodeJob& job);
void encode_png(const EncodeJob& job);
void encode_pnm(const EncodeJob& job);
void encode_tiff(const EncodeJob& job);
void encode_webp(const EncodeJob& job);

/// Runs `calls` into a C library that fails by jumping to `target`, and says whether they ended.
/// The jump runs no destructors, so `calls` must hold no object that has one across a library call.
template <class Calls>
[[nodiscard]] __attribute__((noinline)) bool completes(std::jmp_buf& target, const Calls& calls) {
  if (setjmp(target) != 0) return false;
  // Through a pointer that the compiler cannot follow, so that no local of `calls` joins this
  // frame.
  void (*volatile run)(const Calls&) = [](const Calls& callable) { callable(); };
  run(calls);
  return true;
}

}  // namespace framelane::codecs
