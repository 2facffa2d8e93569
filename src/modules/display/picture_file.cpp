#include "modules/display/picture_file.h"

#include <fmt/core.h>
#include <png.h>

#include <filesystem>

#include "framelane/diagnostic.h"

namespace framelane::display {
namespace {

std::string encode_png(const render::Screenshot& picture) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.size.width),
                  .height = static_cast<png_uint_32>(picture.size.height),
                  .format = PNG_FORMAT_RGBA,
                  .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.rgba.data(), 0, nullptr) ==
      0) {
    throw Error("E836", fmt::format("cannot encode the picture as PNG: {}", image.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

void save_picture(const render::Screenshot& picture, const std::string& path,
                  const OverwritePolicy& policy) {
  const std::string bytes = encode_png(picture);
  const std::unique_ptr<OutputFile> file = OutputFile::open(path, policy);
  file->write(bytes);
  file->commit();
}

std::string save_under_new_name(const render::Screenshot& picture, const std::string& stem) {
  for (int number = 1;; ++number) {
    std::string path = fmt::format("{}-{:03}.png", stem, number);
    std::error_code ignored;
    if (std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) continue;
    save_picture(picture, path, {.exists = IfExists::Fail});
    return path;
  }
}

}  // namespace framelane::display
