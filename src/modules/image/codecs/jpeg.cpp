// JPEG through libjpeg-turbo.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>  // Before libjpeg's headers, which need it.

#include <jpeglib.h>

#include <jerror.h>

#include "modules/image/codecs/codec.h"
#include "modules/image/codecs/jpeg_markers.h"
#include "modules/image/codecs/jpeg_scan_hook.h"
#include "modules/image/codecs/pixels.h"
#include "modules/image/codecs/policy.h"

namespace framelane::codecs {
namespace {

/// Real files have about ten. Each costs a pass over the picture, however short it is.
constexpr int kMaxScans = 500;
/// The tallest row of blocks, so that libjpeg never has to hold rows back in a buffer of its own.
constexpr int kRowsAtOnce = 32;

/// Turns libjpeg's errors, and those of its warnings that mean lost pixels, into a jump.
struct Errors : jpeg_error_mgr {
  Errors() : jpeg_error_mgr{} {
    jpeg_std_error(this);
    error_exit = fail;
    emit_message = judge;
  }

  [[noreturn]] static void fail(j_common_ptr codec) {
    auto& errors = *static_cast<Errors*>(codec->err);
    errors.format_message(codec, errors.message.data());
    std::longjmp(errors.target, 1);
  }

  static void judge(j_common_ptr codec, int /*level*/) {
    const int code = codec->err->msg_code;
    if (code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_ARITH_BAD_CODE ||
        (code == JWRN_JPEG_EOF && static_cast<Errors*>(codec->err)->needs_end_marker)) {
      fail(codec);
    }
  }

  std::jmp_buf target{};
  std::array<char, JMSG_LENGTH_MAX> message{};
  bool needs_end_marker = true;
};

/// Owns a jpeg_compress_struct or a jpeg_decompress_struct.
template <class State>
struct Codec : State {
  Codec() : State{} { this->err = &errors; }
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  Errors errors;
};

using RowPointers = std::array<JSAMPROW, kRowsAtOnce>;

JDIMENSION point_at_rows(const ImageView& image, int top, RowPointers& rows) {
  const int count = std::min(kRowsAtOnce, image.format.height - top);
  for (int i = 0; i < count; ++i) rows[i] = image.planes[0].row(top + i);
  return count;
}

JpegHeader decodable_header(const DecodeJob& job) {
  std::optional<JpegHeader> header = read_jpeg_header(job.file);
  if (!header) job.throw_damaged("its header is incomplete or invalid");
  check_pixel_limit(header->width, header->height, job.options.max_pixels);
  if (header->lossless) DecodeJob::throw_unsupported("lossless JPEG");
  if (header->precision != 8) {
    DecodeJob::throw_unsupported(fmt::format("{}-bit JPEG", header->precision));
  }
  if (header->components == 2) DecodeJob::throw_unsupported("two-component JPEG");
  return std::move(*header);
}

void limit_scans(j_common_ptr codec) {
  if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number <= kMaxScans) return;
  auto& errors = *static_cast<Errors*>(codec->err);
  std::snprintf(errors.message.data(), errors.message.size(), "it has over %d scans", kMaxScans);
  std::longjmp(errors.target, 1);
}

void read_rows(jpeg_decompress_struct& codec, const ImageView& image) {
  RowPointers rows{};
  while (codec.output_scanline < codec.output_height) {
    jpeg_read_scanlines(&codec, rows.data(), point_at_rows(image, codec.output_scanline, rows));
  }
}

/// Inks are stored inverted, as Adobe's programs write them and every reader expects.
void read_cmyk_rows(jpeg_decompress_struct& codec, const ImageView& image) {
  JSAMPARRAY inks = codec.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&codec), JPOOL_IMAGE,
                                            codec.output_width * 4, 1);
  for (int y = 0; y < image.format.height; ++y) {
    jpeg_read_scanlines(&codec, inks, 1);
    const uint8_t* from = inks[0];
    uint8_t* to = image.planes[0].row(y);
    for (int x = 0; x < image.format.width; ++x, from += 4) {
      for (int c = 0; c < 3; ++c) *to++ = rescale(from[c], 255, from[3]);
    }
  }
}

/// Has libjpeg write straight into an OutputBuffer.
struct Destination : jpeg_destination_mgr {
  explicit Destination(OutputBuffer& buffer) : jpeg_destination_mgr{}, output(buffer) {
    init_destination = [](j_compress_ptr codec) { of(codec).offer_room(); };
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      of(codec).output.commit(of(codec).offered);
      of(codec).offer_room();
      return TRUE;
    };
    term_destination = [](j_compress_ptr codec) {
      of(codec).output.commit(of(codec).offered - of(codec).free_in_buffer);
    };
  }

  static Destination& of(j_compress_ptr codec) { return *static_cast<Destination*>(codec->dest); }

  void offer_room() {
    const std::span<uint8_t> room = output.spare();
    next_output_byte = room.data();
    free_in_buffer = offered = room.size();
  }

  OutputBuffer& output;
  size_t offered = 0;
};

void set_parameters(jpeg_compress_struct& codec, const EncodeJob& job) {
  const bool gray = job.image.format.pixels == PixelFormat::Gray;
  codec.image_width = job.image.format.width;
  codec.image_height = job.image.format.height;
  codec.input_components = gray ? 1 : 3;
  codec.in_color_space = gray ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, job.options.quality, TRUE);
  codec.write_JFIF_header = FALSE;
  if (gray) return;
  codec.comp_info[0].h_samp_factor = job.options.subsampling == Subsampling::Chroma444 ? 1 : 2;
  codec.comp_info[0].v_samp_factor = job.options.subsampling == Subsampling::Chroma420 ? 2 : 1;
}

void write_segments(jpeg_compress_struct& codec, Bytes segments) {
  while (!segments.empty()) {
    const size_t length = load_uint(segments, 2, 2, ByteOrder::Big);
    jpeg_write_marker(&codec, segments[1], segments.data() + 4, length - 2);
    segments = segments.subspan(2 + length);
  }
}

}  // namespace

void decode_jpeg(DecodeJob& job) {
  JpegHeader header = decodable_header(job);
  job.metadata = std::move(header.metadata);
  job.orientation = header.orientation;
  const ImageFormat stored{header.components == 1 ? PixelFormat::Gray : PixelFormat::Rgb,
                           header.width, header.height};
  const int reduction = job.options.tolerated_reduction(
      upright_format(stored, job.options.autorotate ? header.orientation : 1));

  Codec<jpeg_decompress_struct> codec;
  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  bool one_huffman_scan = false;
  const bool started = completes(codec.errors.target, [&] {
    jpeg_create_decompress(&codec);
    codec.progress = &progress;
    jpeg_mem_src(&codec, job.file.data(), job.file.size());
    jpeg_read_header(&codec, TRUE);
    one_huffman_scan = codec.arith_code == FALSE && jpeg_has_multiple_scans(&codec) == FALSE;
    // Such a scan notices missing data itself, so a file that lacks only its last marker is whole.
    codec.errors.needs_end_marker = !one_huffman_scan;
    codec.scale_denom = reduction;
    jpeg_start_decompress(&codec);
  });
  if (!started) job.throw_damaged(codec.errors.message.data());

  const ImageView image = job.allocate(stored.pixels, codec.output_width, codec.output_height);
  if (codec.output_components != header.components) job.throw_damaged("its headers disagree");
  std::optional<ScanHook> hook;
  if (one_huffman_scan) {
    hook.emplace(codec, Bytes(codec.src->next_input_byte, codec.src->bytes_in_buffer), job.context);
  }
  const auto read = header.components == 4 ? read_cmyk_rows : read_rows;
  if (!completes(codec.errors.target, [&] { read(codec, image); })) {
    job.throw_damaged(codec.errors.message.data());
  }
}

void encode_jpeg(const EncodeJob& job) {
  job.check_sides(JPEG_MAX_DIMENSION);
  const std::vector<uint8_t> segments = jpeg_header_segments(job.metadata, job.warnings);
  Destination destination(job.output);
  Codec<jpeg_compress_struct> codec;
  const bool written = completes(codec.errors.target, [&] {
    jpeg_create_compress(&codec);
    codec.dest = &destination;
    set_parameters(codec, job);
    jpeg_start_compress(&codec, TRUE);
    write_segments(codec, segments);
    RowPointers rows{};
    while (codec.next_scanline < codec.image_height) {
      jpeg_write_scanlines(&codec, rows.data(),
                           point_at_rows(job.image, codec.next_scanline, rows));
    }
    jpeg_finish_compress(&codec);
  });
  if (!written) job.throw_failed(codec.errors.message.data());
}

}  // namespace framelane::codecs
