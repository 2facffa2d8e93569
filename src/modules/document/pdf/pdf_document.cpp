#include "modules/document/pdf/pdf_document.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "modules/document/pdf/renderer.h"
#include "modules/document/pdf/stream_data.h"
#include "modules/document/tiff/tiff_page.h"
#include "modules/image/codecs/exif.h"
#include "modules/image/codecs/policy.h"

namespace framelane::document {
namespace {

/// Changes when the file does.
std::string stamp_of(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

/// What keeps the page from being a scan; empty if nothing does.
std::string_view other_content(const PageContent& content) {
  if (content.has_visible_text) return "real text";
  if (content.has_drawing) return "vector drawing";
  return content.images.empty() ? "no picture" : "";
}

RenderRequest render_request(uint32_t number, const PageGeometry& geometry,
                             const PageContent& content) {
  const bool is_scan = other_content(content).empty();
  RenderRequest request{.number = number,
                        .width_inches = width_of(geometry.visible) / geometry.units_per_inch,
                        .height_inches = height_of(geometry.visible) / geometry.units_per_inch,
                        .units_per_inch = geometry.units_per_inch,
                        .tones = is_scan ? Tones::Bilevel : Tones::Color,
                        .strict = is_scan && !content.text_layer};
  for (const PlacedImage& image : content.images) {
    request.tones = std::max(request.tones, tones_of(image));
  }
  return request;
}

/// Empty if the data turns out to need rendering.
Payload extract(const StoredPicture& picture, const StreamData& stream, StepContext& context) {
  constexpr uint64_t kPadding = uint64_t{16} << 20;
  const bool is_samples = picture.coding == StoredPicture::Coding::Samples;
  const uint64_t limit = is_samples ? picture.sample_bytes() + kPadding : kMaxPageBytes;
  const std::string data = with_qpdf([&] { return stream.decode(limit); });
  const size_t size = is_samples ? picture.sample_bytes() : data.size();
  if (data.empty() || data.size() < size) throw_damaged_pdf("an image ends early");
  return wrap_picture(picture, codecs::bytes_of(data).first(size), context);
}

}  // namespace

struct PdfDocument::Survey {
  std::string_view other_content;
  bool lossy = false;
  std::optional<TextLayer> text_layer;
  RenderRequest rendering;
  Box visible;
  // Set if the page is one image that our decoders can read.
  std::optional<StoredPicture> picture;
  std::optional<StreamData> data;
  Box picture_area;
};

PdfDocument::PdfDocument(const std::string& path, const ReadOptions& options)
    : path_(std::filesystem::absolute(path)), stamp_(stamp_of(path)), options_(options) {
  pdf_ = open_pdf(path_);
  check_page_count(pdf_->getAllPages().size());
  page_count_ = pdf_->getAllPages().size();
}

PdfDocument::Survey PdfDocument::survey(uint32_t number) const {
  const std::lock_guard lock(mutex_);
  if (!pdf_) {
    check_unchanged();
    pdf_ = open_pdf(path_);
  }
  try {
    Survey found =
        with_qpdf([&] { return survey_page(number, pdf_->getAllPages().at(number - 1)); });
    check_undamaged(*pdf_);
    return found;
  } catch (const Error&) {
    // qpdf warns of a damaged object only once, so a writer has to read the file anew.
    has_failed_pages_ = true;
    pdf_->getWarnings();
    throw;
  }
}

PdfDocument::Survey PdfDocument::survey_page(uint32_t number, const Object& page) {
  const PageGeometry geometry(page);
  const PageContent content = read_page_content(page, geometry);
  Survey found{.other_content = other_content(content),
               .lossy = std::ranges::any_of(content.images, is_lossy),
               .text_layer = content.text_layer,
               .rendering = render_request(number, geometry, content),
               .visible = geometry.visible};
  if (found.other_content.empty() && content.images.size() == 1) {
    const PlacedImage& image = content.images[0];
    found.picture = as_stored_picture(image, geometry);
    found.picture_area = placed_box(image.placement);
    if (found.picture) found.data.emplace(image.stream);
  }
  return found;
}

void PdfDocument::describe_first_page(Facts& facts) const {
  const std::optional<StoredPicture> picture = survey(1).picture;
  facts.codec = picture && picture->coding == StoredPicture::Coding::Jpeg ? "jpeg" : "tiff";
  if (!picture || std::max(picture->width, picture->height) > kMaxImageSide) return;
  facts.width = picture->width;
  facts.height = picture->height;
}

LoadedPage PdfDocument::load_page(uint32_t number, StepContext& context) const {
  const Survey page = survey(number);
  if (!page.other_content.empty() && !options_.render_text_pages) {
    return {.instead = page.other_content};
  }
  LoadedPage loaded{.lossy = page.lossy};
  const auto dpi = static_cast<double>(options_.pdf_dpi);
  PdfScan scan{page.visible, dpi, dpi, page.text_layer};
  if (const auto& picture = page.picture) {
    codecs::check_pixel_limit(picture->width, picture->height, options_.max_pixels);
    loaded.file = extract(*picture, *page.data, context);
  }
  if (loaded.file.kind() == FrameKind::Empty) {
    loaded.file = render_page(path_, page.rendering, options_, context);
  } else {
    scan = {page.picture_area, page.picture->metadata.dpi_x, page.picture->metadata.dpi_y,
            page.text_layer};
    if (codecs::swaps_sides(page.picture->orientation)) std::swap(scan.dpi_x, scan.dpi_y);
  }
  loaded.scan = std::make_shared<PdfScan>(scan);
  return loaded;
}

Payload PdfDocument::page_as_tiff(uint32_t number, StepContext& context) const {
  const Payload rendered = render_page(path_, survey(number).rendering, options_, context);
  const codecs::TiffFile from(rendered.bytes());
  if (from.get() == nullptr) throw_damaged_tiff(from.error());
  return make_tiff(
      context, rendered.bytes().size() / 8, codecs::ByteOrder::Little,
      [&](const codecs::TiffFile& to) { copy_tiff_page(from, to, Strips::Compressed); });
}

std::unique_ptr<QPDF> PdfDocument::take_objects() const {
  const std::lock_guard lock(mutex_);
  check_unchanged();
  if (has_failed_pages_) pdf_.reset();
  return pdf_ ? std::move(pdf_) : open_pdf(path_);
}

void PdfDocument::check_unchanged() const {
  if (stamp_of(path_) == stamp_) return;
  throw Error("E644", "the file changed while it was being read, so the document is not written",
              "Run again once it is complete.");
}

}  // namespace framelane::document
