#include "modules/track/files/decoders.h"

#include <fmt/core.h>
#include <iconv.h>

#ifdef FRAMELANE_HAS_COMPRESSION
#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#endif

#include <cerrno>
#include <cstdint>
#include <new>

#include "framelane/diagnostic.h"

namespace framelane::track_files {
namespace {

[[noreturn]] void throw_damaged(std::string_view format) {
  throw Error("E420", fmt::format("the {} data is damaged or cut short", format),
              "Copy or export the file again.");
}

class PlainDecoder final : public Decoder {
 public:
  size_t decode(std::string_view& bytes, bool /*is_last*/, std::span<char> text) override {
    const size_t count = bytes.copy(text.data(), text.size());
    bytes.remove_prefix(count);
    return count;
  }
};

class Utf16Decoder final : public Decoder {
 public:
  Utf16Decoder() : converter_(iconv_open("UTF-8", "UTF-16")) {
    if (reinterpret_cast<intptr_t>(converter_) != -1) return;
    throw Error("E420", "this system cannot convert UTF-16", "Save the file as UTF-8.");
  }
  ~Utf16Decoder() override { iconv_close(converter_); }

  size_t decode(std::string_view& bytes, bool is_last, std::span<char> text) override {
    char* in = const_cast<char*>(bytes.data());
    char* out = text.data();
    size_t in_left = bytes.size();
    size_t out_left = text.size();
    const bool stopped = iconv(converter_, &in, &in_left, &out, &out_left) == SIZE_MAX;
    if (stopped && (errno == EILSEQ || (errno == EINVAL && is_last))) throw_damaged("UTF-16");
    bytes.remove_prefix(bytes.size() - in_left);
    return text.size() - out_left;
  }

 private:
  iconv_t converter_;
};

#ifdef FRAMELANE_HAS_COMPRESSION

/// zlib's and liblzma's streams have the same fields. Returns how much of `text` `run` has filled.
template <class Stream, class Run>
size_t pump(Stream& stream, std::string_view& bytes, std::span<char> text, const Run& run) {
  stream.next_in = reinterpret_cast<const uint8_t*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<uint8_t*>(text.data());
  stream.avail_out = text.size();
  run();
  bytes.remove_prefix(bytes.size() - stream.avail_in);
  return text.size() - stream.avail_out;
}

class GzipDecoder final : public Decoder {
 public:
  GzipDecoder() {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&stream_); }

  size_t decode(std::string_view& bytes, bool is_last, std::span<char> text) override {
    if (status_ == Z_STREAM_END) {
      if (bytes.empty()) return 0;
      inflateReset(&stream_);  // Joined files are one file.
    }
    const size_t count = pump(stream_, bytes, text, [&] { status_ = inflate(&stream_, 0); });
    const bool waits = status_ == Z_BUF_ERROR && !is_last;
    if (status_ != Z_OK && status_ != Z_STREAM_END && !waits) throw_damaged("gzip");
    return count;
  }

 private:
  z_stream stream_{};
  int status_ = Z_OK;
};

class XzDecoder final : public Decoder {
 public:
  XzDecoder() {
    constexpr uint64_t kMostMemory = uint64_t{2} << 30;
    if (lzma_stream_decoder(&stream_, kMostMemory, LZMA_CONCATENATED) != LZMA_OK) {
      throw std::bad_alloc();
    }
  }
  ~XzDecoder() override { lzma_end(&stream_); }

  size_t decode(std::string_view& bytes, bool is_last, std::span<char> text) override {
    if (status_ == LZMA_STREAM_END) return 0;
    const size_t count = pump(stream_, bytes, text, [&] {
      status_ = lzma_code(&stream_, is_last ? LZMA_FINISH : LZMA_RUN);
    });
    const bool waits = status_ == LZMA_OK || status_ == LZMA_BUF_ERROR;
    if (status_ != LZMA_STREAM_END && (!waits || (is_last && count == 0))) throw_damaged("xz");
    return count;
  }

 private:
  lzma_stream stream_{};
  lzma_ret status_ = LZMA_OK;
};

#endif

}  // namespace

std::unique_ptr<Decoder> decoder_for(std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    return std::make_unique<Utf16Decoder>();
  }
  const bool is_gzip = start.starts_with("\x1F\x8B");
  if (!is_gzip && !start.starts_with("\xFD\x37zXZ")) return std::make_unique<PlainDecoder>();
#ifdef FRAMELANE_HAS_COMPRESSION
  if (is_gzip) return std::make_unique<GzipDecoder>();
  return std::make_unique<XzDecoder>();
#else
  throw Error("E420", "the file is compressed, and this build cannot expand it",
              "Expand it first, or install liblzma-dev and zlib1g-dev and build again.");
#endif
}

}  // namespace framelane::track_files
