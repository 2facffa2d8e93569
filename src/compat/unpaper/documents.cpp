#include "compat/unpaper/documents.h"

#include <filesystem>
#include <fstream>

#include "modules/io/image_header.h"

namespace framelane::unpaper {
namespace {

/// A PDF's signature may come this late.
constexpr size_t kHeadBytes = 1024;

/// Whether a TIFF's first directory points to another.
bool has_second_directory(const std::string& path, std::string_view head) {
  std::ifstream file(path, std::ios::binary);
  const bool big_endian = head.front() == 'M';
  const auto number_at = [&](uint64_t offset, int bytes) {
    file.seekg(static_cast<std::streamoff>(offset));
    uint64_t number = 0;
    for (int at = 0; at < bytes; ++at) {
      const auto byte = static_cast<uint64_t>(file.get() & 0xFF);
      number |= byte << 8 * (big_endian ? bytes - 1 - at : at);
    }
    return file ? number : 0;
  };
  constexpr uint64_t kBigTiffVersion = 43;
  const bool is_big = number_at(2, 2) == kBigTiffVersion;
  const int offset_bytes = is_big ? 8 : 4;
  const int count_bytes = is_big ? 8 : 2;
  const uint64_t entry_bytes = is_big ? 20 : 12;
  const uint64_t directory = number_at(offset_bytes, offset_bytes);
  const uint64_t entries = number_at(directory, count_bytes);
  return number_at(directory + count_bytes + entries * entry_bytes, offset_bytes) != 0;
}

uint64_t ask_document_reader(const std::string& path) {
  const ModuleSchema& reader = installed_module(Registry::shared(), "DocumentReader");
  Properties given;
  given.set("path", literal_path(path));
  return reader.probe(reader.complete(given)).frame_count.value_or(0);
}

}  // namespace

const ModuleSchema& installed_module(Registry& registry, const std::string& type) {
  if (const ModuleSchema* schema = registry.find(type)) return *schema;
  throw Error("E100", "the module " + type + " is not installed", "Build Framelane with make.");
}

std::string literal_path(const std::string& path) {
  return path == "-" || path.starts_with('~') ? "./" + path : path;
}

uint64_t count_document_pages(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return 0;
  const std::string head = io::read_file_start(path, kHeadBytes);
  const std::string_view codec = io::sniff_image(head).codec;
  if (codec.empty() && head.find("%PDF-") != std::string::npos) return ask_document_reader(path);
  if (codec != "tiff" || !has_second_directory(path, head)) return 0;
  const uint64_t pages = ask_document_reader(path);
  return pages > 1 ? pages : 0;  // The second directory may be a thumbnail.
}

}  // namespace framelane::unpaper
