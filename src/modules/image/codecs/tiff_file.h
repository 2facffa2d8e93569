#pragma once

#include <tiffio.h>

#include <array>
#include <cstdarg>

#include "framelane/image_metadata.h"
#include "modules/image/codecs/bytes.h"
#include "modules/image/codecs/output_buffer.h"

namespace framelane::codecs {

/// A libtiff handle on memory or on an open file. It keeps libtiff's first error, and prints
/// nothing.
class TiffFile {
 public:
  explicit TiffFile(Bytes input);
  /// `big` chooses BigTIFF, which files of 4 GB or more need.
  TiffFile(OutputBuffer& output, ByteOrder order, bool big);
  /// `descriptor` stays the caller's. Its position is not used, so many handles may share it.
  /// `mode` is libtiff's.
  TiffFile(int descriptor, const char* mode);
  ~TiffFile();
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  /// Null if the file could not be opened.
  TIFF* get() const { return tiff_; }
  /// In bytes.
  uint64_t size() const;

  bool has_error() const { return error_[0] != '\0'; }
  const char* error() const { return has_error() ? error_.data() : "it ends early"; }
  void clear_error() { error_[0] = '\0'; }
  /// The errno of a read or a write that failed, which libtiff may take for the file's end; or 0.
  int system_error() const { return system_error_; }

  /// A tag that holds one value of exactly this type.
  template <class T>
  T field(uint32_t tag, T fallback) const {
    TIFFGetField(tiff_, tag, &fallback);
    return fallback;
  }
  /// A tag that holds a counted run of bytes; empty if it is absent.
  Bytes block(uint32_t tag) const;
  /// Does nothing if `bytes` is empty.
  void set_block(uint32_t tag, Bytes bytes) const;
  /// From a resolution tag; zero if it is absent or has no unit.
  double dpi(uint32_t tag) const;
  /// Sets the ICC profile, XMP, orientation and resolution.
  void set_metadata(const ImageMetadata& metadata) const;

 private:
  void open(const char* mode);
  Bytes content() const { return output_ != nullptr ? output_->content() : input_; }
  /// Moves past what a read or a write has done, and returns its result.
  tmsize_t advance(tmsize_t count);

  static TiffFile& of(thandle_t handle) { return *static_cast<TiffFile*>(handle); }
  static tmsize_t read(thandle_t handle, void* to, tmsize_t size);
  static tmsize_t write(thandle_t handle, void* from, tmsize_t size);
  static toff_t seek(thandle_t handle, toff_t offset, int origin);
  static int map(thandle_t handle, void** base, toff_t* size);
  static int on_error(TIFF* tiff, void* handle, const char* module, const char* format,
                      va_list arguments);

  Bytes input_;
  OutputBuffer* output_ = nullptr;
  int descriptor_ = -1;
  int system_error_ = 0;
  uint64_t position_ = 0;
  std::array<char, 200> error_{};
  TIFF* tiff_ = nullptr;
};

}  // namespace framelane::codecs
