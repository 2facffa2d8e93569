#include "modules/document/tiff/tiff_document.h"

#include <fcntl.h>

#include <cerrno>

#include "modules/document/tiff/tiff_page.h"
#include "modules/image/codecs/policy.h"
#include "modules/io/posix_file.h"

namespace framelane::document {
namespace {

using codecs::TiffFile;

/// Where each page's directory is. A chain that loops or leads nowhere is damage.
std::vector<uint64_t> find_pages(const TiffFile& file) {
  std::vector<uint64_t> offsets;
  for (size_t count = 1;; ++count) {
    check_page_count(count);
    const auto type = file.field<uint32_t>(TIFFTAG_SUBFILETYPE, 0);
    if ((type & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
      offsets.push_back(TIFFCurrentDirOffset(file.get()));
    }
    if (TIFFLastDirectory(file.get()) != 0) return offsets;
    if (TIFFReadDirectory(file.get()) == 0) {
      throw_damaged_tiff(file.has_error() ? file.error() : "its chain of pages is broken");
    }
  }
}

class TiffDocument final : public Document {
 public:
  TiffDocument(io::Descriptor file, std::vector<uint64_t> pages, const ReadOptions& options)
      : file_(std::move(file)), pages_(std::move(pages)), max_pixels_(options.max_pixels) {}

  DocumentKind kind() const override { return DocumentKind::Tiff; }
  uint32_t page_count() const override { return pages_.size(); }

  void describe_first_page(Facts& facts) const override {
    const auto page = open_page(1);
    const int64_t width = page->field<uint32_t>(TIFFTAG_IMAGEWIDTH, 0);
    const int64_t height = page->field<uint32_t>(TIFFTAG_IMAGELENGTH, 0);
    facts.codec = "tiff";
    if (std::max(width, height) > kMaxImageSide) return;
    facts.width = static_cast<int>(width);
    facts.height = static_cast<int>(height);
  }

  LoadedPage load_page(uint32_t number, StepContext& context) const override {
    const auto page = open_page(number);
    codecs::check_pixel_limit(page->field<uint32_t>(TIFFTAG_IMAGEWIDTH, 0),
                              page->field<uint32_t>(TIFFTAG_IMAGELENGTH, 0), max_pixels_);
    const auto compression = page->field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    return {.file = as_file(*page, context),
            .lossy = compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG};
  }

  Payload page_as_tiff(uint32_t number, StepContext& context) const override {
    return as_file(*open_page(number), context);
  }

 private:
  std::unique_ptr<TiffFile> open_page(uint32_t number) const {
    // Reads the header alone, and leaves long strips in one piece.
    auto file = std::make_unique<TiffFile>(file_.get(), "rhc");
    if (file->get() == nullptr || TIFFSetSubDirectory(file->get(), pages_.at(number - 1)) == 0) {
      throw_damaged_tiff(file->error());
    }
    return file;
  }

  static Payload as_file(const TiffFile& page, StepContext& context) {
    constexpr size_t kTypicalBytes = size_t{256} << 10;
    return make_tiff(context, kTypicalBytes, byte_order(page),
                     [&](const TiffFile& to) { copy_tiff_page(page, to, Strips::AsStored); });
  }

  io::Descriptor file_;
  std::vector<uint64_t> pages_;
  int64_t max_pixels_;
};

}  // namespace

std::shared_ptr<const Document> open_tiff_document(const std::string& path,
                                                   const ReadOptions& options) {
  io::Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor) throw_unreadable(errno);
  const TiffFile file(descriptor.get(), "rD");  // Reads no table of strips.
  std::vector<uint64_t> pages;
  if (file.get() != nullptr && TIFFLastDirectory(file.get()) == 0) pages = find_pages(file);
  if (file.system_error() != 0) throw_unreadable(file.system_error());
  if (pages.empty()) return nullptr;
  return std::make_shared<TiffDocument>(std::move(descriptor), std::move(pages), options);
}

}  // namespace framelane::document
