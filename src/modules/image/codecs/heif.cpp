// HEIC and AVIF through libheif, which is loaded when the first such file is met. Linking it would
// slow every start, and bring in the GPL encoders that distributions build it with.
#include <fmt/core.h>

#include "modules/image/codecs/codec.h"

#ifdef FRAMELANE_HAVE_HEIF

#include <dlfcn.h>
#include <libheif/heif.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "modules/image/codecs/exif.h"
#include "modules/image/codecs/pixels.h"
#include "modules/image/codecs/policy.h"

namespace framelane::codecs {
namespace {

/// Null if libheif is not installed. It stays loaded.
void* library() {
  static void* const handle = [] {
    void* opened = dlopen("libheif.so.1", RTLD_NOW | RTLD_LOCAL);
    void* init = opened != nullptr ? dlsym(opened, "heif_init") : nullptr;
    if (init != nullptr) reinterpret_cast<heif_error (*)(void*)>(init)(nullptr);
    return opened;
  }();
  return handle;
}

void* symbol(const char* name) {
  void* found = dlsym(library(), name);
  if (found == nullptr) {
    throw Error("E702", fmt::format("cannot decode HEIC or AVIF: libheif has no {}", name),
                "install libheif 1.12 or later");
  }
  return found;
}

/// libheif's function `heif_NAME`.
#define HEIF(name) reinterpret_cast<decltype(&heif_##name)>(symbol("heif_" #name))

template <class T>
using Owned = std::unique_ptr<T, void (*)(const T*)>;

void check(const heif_error& error, const DecodeJob& job) {
  if (error.code == heif_error_Ok) return;
  if (error.code == heif_error_Unsupported_feature ||
      error.code == heif_error_Unsupported_filetype) {
    DecodeJob::throw_unsupported(fmt::format("this {} file ({})", job.format_name, error.message));
  }
  job.throw_damaged(error.message);
}

heif_chroma interleaved(bool alpha, bool wide) {
  if (!wide) return alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
  static_assert(std::endian::native == std::endian::little);
  return alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
}

/// Stretches samples of `bits` bits to 16.
void widen(const ImageView& image, int bits) {
  const uint32_t max_value = (1U << bits) - 1;
  for (int y = 0; y < image.format.height; ++y) {
    auto* row = reinterpret_cast<uint16_t*>(image.planes[0].row(y));
    for (uint16_t& sample : std::span(row, image.format.row_bytes(0) / 2)) {
      sample = rescale(std::min<uint32_t>(sample, max_value), max_value, 65535);
    }
  }
}

void read_pixels(const heif_image_handle* handle, DecodeJob& job) {
  check_pixel_limit(HEIF(image_handle_get_width)(handle), HEIF(image_handle_get_height)(handle),
                    job.options.max_pixels);
  const bool alpha = HEIF(image_handle_has_alpha_channel)(handle) != 0;
  const bool wide = HEIF(image_handle_get_luma_bits_per_pixel)(handle) > 8;
  heif_image* decoded = nullptr;
  check(
      HEIF(decode_image)(handle, &decoded, heif_colorspace_RGB, interleaved(alpha, wide), nullptr),
      job);
  const Owned<heif_image> picture(decoded, HEIF(image_release));

  constexpr heif_channel kChannel = heif_channel_interleaved;
  int stride = 0;
  const uint8_t* rows = HEIF(image_get_plane_readonly)(decoded, kChannel, &stride);
  const ImageView image =
      job.allocate(decoded_format(true, alpha, wide), HEIF(image_get_width)(decoded, kChannel),
                   HEIF(image_get_height)(decoded, kChannel));
  const size_t row_bytes = image.format.row_bytes(0);
  if (rows == nullptr || static_cast<size_t>(stride) < row_bytes) {
    job.throw_damaged("its headers disagree");
  }
  for (int y = 0; y < image.format.height; ++y, rows += stride) {
    std::copy_n(rows, row_bytes, image.planes[0].row(y));
  }
  if (wide)
    widen(image, std::clamp(HEIF(image_get_bits_per_pixel_range)(decoded, kChannel), 1, 16));
  if (alpha && HEIF(image_handle_is_premultiplied_alpha)(handle) != 0) unpremultiply(image);
}

void read_metadata(const heif_image_handle* handle, DecodeJob& job) {
  job.metadata.icc.resize(HEIF(image_handle_get_raw_color_profile_size)(handle));
  if (!job.metadata.icc.empty()) {
    check(HEIF(image_handle_get_raw_color_profile)(handle, job.metadata.icc.data()), job);
  }
  std::vector<heif_item_id> ids(HEIF(image_handle_get_number_of_metadata_blocks)(handle, nullptr));
  HEIF(image_handle_get_list_of_metadata_block_IDs)
  (handle, nullptr, ids.data(), static_cast<int>(ids.size()));
  for (const heif_item_id id : ids) {
    std::vector<uint8_t> block(HEIF(image_handle_get_metadata_size)(handle, id));
    if (block.empty()) continue;
    check(HEIF(image_handle_get_metadata)(handle, id, block.data()), job);
    const std::string_view type = HEIF(image_handle_get_metadata_type)(handle, id);
    const std::string_view content = HEIF(image_handle_get_metadata_content_type)(handle, id);
    if (type == "Exif") {
      const size_t start = size_t{4} + load_uint(block, 0, 4, ByteOrder::Big);
      if (start < block.size())
        job.metadata.exif = copy_of(without_exif_prefix(Bytes(block).subspan(start)));
    } else if (content == "application/rdf+xml") {
      job.metadata.xmp = std::move(block);
    }
  }
  // The container's own rotation is the one that counts, and libheif has applied it.
  reset_exif_orientation(job.metadata.exif);
  reset_xmp_orientation(job.metadata.xmp);
}

}  // namespace

void decode_heif(DecodeJob& job) {
  if (library() == nullptr) {
    throw Error("E702", fmt::format("cannot decode {} files without libheif", job.format_name),
                "install libheif (Debian: libheif1), or convert the file to JPEG or PNG");
  }
  const std::unique_ptr<heif_context, void (*)(heif_context*)> context(HEIF(context_alloc)(),
                                                                       HEIF(context_free));
  check(HEIF(context_read_from_memory_without_copy)(context.get(), job.file.data(), job.file.size(),
                                                    nullptr),
        job);
  heif_image_handle* primary = nullptr;
  check(HEIF(context_get_primary_image_handle)(context.get(), &primary), job);
  const Owned<heif_image_handle> handle(primary, HEIF(image_handle_release));
  read_pixels(primary, job);
  read_metadata(primary, job);
  if (HEIF(context_get_number_of_top_level_images)(context.get()) > 1 ||
      has_text(job.file, "avis", 8)) {
    job.warn_of_more("picture");
  }
}

}  // namespace framelane::codecs

#else

void framelane::codecs::decode_heif(DecodeJob& job) {
  throw Error("E702",
              fmt::format("cannot decode {} files: this build has no libheif", job.format_name),
              "install libheif-dev and build again, or convert the file to JPEG or PNG");
}

#endif
