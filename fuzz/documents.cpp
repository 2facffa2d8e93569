// PDF files, and TIFF files of several pages.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fuzz/check.h"
#include "fuzz/decoding.h"
#include "modules/document/pdf/pdf_output.h"
#include "modules/document/pdf/pdf_picture.h"
#include "modules/document/pdf/renderer.h"

/// Stands in for pdftoppm, which is neither ours nor fast enough.
framelane::Payload framelane::document::render_page(const std::string& /*path*/,
                                                    const RenderRequest& /*request*/,
                                                    const ReadOptions& /*options*/,
                                                    StepContext& /*context*/) {
  throw Error("E643", "no page is rendered here");
}

namespace framelane::fuzz {
namespace {

using document::GatheredPage;

constexpr document::ReadOptions kReading{.pdf_dpi = 72, .max_pixels = kMostPixels};
constexpr uint32_t kMostPages = 8;

/// `objects` have `endobj` between them, and the first is the catalogue. Their numbers, lengths
/// and table are filled in, since a file is refused at once if those are wrong.
std::string pdf_file_of(std::string_view objects) {
  constexpr std::string_view kStreamStart = ">>stream\n";
  std::string file = "%PDF-1.6\n";
  std::string table = "0000000000 65535 f \n";
  int count = 1;
  for (; !objects.empty(); ++count) {
    std::string object(take_field(objects, "\nendobj\n"));
    if (const size_t at = object.find(kStreamStart); at != std::string::npos) {
      object.insert(at, fmt::format("/Length {}", object.size() - at - kStreamStart.size()));
      object += "\nendstream";
    }
    table += fmt::format("{:010} 00000 n \n", file.size());
    file += fmt::format("{} 0 obj\n{}\nendobj\n", count, object);
  }
  return fmt::format("{0}xref\n0 {1}\n{2}trailer <</Root 1 0 R/Size {1}>>\nstartxref\n{3}\n%%EOF\n",
                     file, count, table, file.size());
}

/// Its pages, as they would reach a writer.
std::vector<GatheredPage> read_pages(const document::Document& opened) {
  Facts facts;
  succeeds([&] { opened.describe_first_page(facts); });
  require(std::min(facts.width, facts.height) >= 0 &&
              std::max(facts.width, facts.height) <= kMaxImageSide,
          "the first page's size is unknown or possible");
  std::vector<GatheredPage> pages(opened.page_count(), {.fate = GatheredPage::Fate::Failed});
  for (uint32_t number = 1; number <= std::min(opened.page_count(), kMostPages); ++number) {
    succeeds([&] {
      ExactContext context;
      const document::LoadedPage page = opened.load_page(number, context);
      require((page.file.kind() == FrameKind::Empty) != page.instead.empty(),
              "a page has a picture or a reason");
      if (page.instead.empty()) decode(page.file.bytes());
      pages[number - 1] = {
          page.instead.empty() ? GatheredPage::Fate::Replaced : GatheredPage::Fate::Opaque,
          {},
          page.scan};
    });
  }
  return pages;
}

Payload small_jpeg() {
  ExactContext context;
  const Payload pixels = context.allocate(ImageFormat{PixelFormat::Gray, 8, 8}, MemoryType::Host);
  codecs::OutputBuffer output(context, 64);
  Diagnostics lost;
  codecs::encode_jpeg(
      {pixels.image(), "JPEG", {.quality = 90}, {.dpi_x = 72, .dpi_y = 72}, output, lost});
  return output.finish("jpeg");
}

/// Replaces, splits and drops the scanned pages, which makes the writer follow links to them.
void check_editing(const document::PdfDocument& original, std::vector<GatheredPage> pages,
                   size_t variant) {
  document::Spool spool;
  const document::Extent picture = spool.append(small_jpeg().bytes());
  size_t count = 0;
  for (GatheredPage& page : pages) {
    if (page.fate == GatheredPage::Fate::Replaced) {
      page.parts.assign(count == 0 ? 1 + variant % 2 : variant % 3, picture);
      if (page.parts.empty()) page = {};
    }
    count += page.fate == GatheredPage::Fate::Absent ? 0 : std::max<size_t>(page.parts.size(), 1);
  }
  const std::string path = temporary_path("edited.pdf");
  const auto file = OutputFile::open(path, {});
  if (!succeeds([&] { write_edited_pdf(original, pages, spool, *file); })) return;
  file->publish();
  const uint32_t written = surely("an edited file can be read", [&] {
    return document::PdfDocument(path, kReading).page_count();
  });
  require(written == count, "it has every page");
}

bool check_pdf(std::string_view objects) {
  const document::PdfDocument opened(temporary_file("in.pdf", pdf_file_of(objects)), kReading);
  check_editing(opened, read_pages(opened), objects.size());
  return true;
}

/// The content of a page that has a picture, a form and a graphics state to name.
bool check_page_content(std::string_view content) {
  constexpr std::string_view kObjects =
      "<</Type/Catalog/Pages 2 0 R>>\nendobj\n<</Type/Pages/Kids[3 0 R]/Count 1>>\nendobj\n"
      "<</Type/Page/Parent 2 0 R/MediaBox[0 0 8 8]/Contents 6 0 R"
      "/Resources<</XObject<</I 4 0 R/F 5 0 R>>/ExtGState<</G<</ca 0>>>>>>>>\nendobj\n"
      "<</Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray/BitsPerComponent 8>>stream\nabcd"
      "\nendobj\n<</Subtype/Form/BBox[0 0 9 9]>>stream\n/I Do\nendobj\n<<>>stream\n";
  return check_pdf(std::string(kObjects).append(content));
}

bool check_tiff_pages(std::string_view file) {
  const auto opened = document::open_document({.path = temporary_file("in", file)}, kReading);
  return opened.document && !read_pages(*opened.document).empty();
}

/// An encoded frame on its way into a PDF file.
bool check_pdf_picture(std::string_view file) {
  const document::PdfPicture picture = document::to_pdf_picture(as_bytes(file));
  require(picture.width > 0 && picture.height > 0 && !picture.filter.empty(),
          "a picture has a size and a filter");
  return true;
}

const CheckTable kDocumentChecks{{"pdf", check_pdf},
                                 {"pdf-content", check_page_content},
                                 {"pdf-picture", check_pdf_picture},
                                 {"tiff-pages", check_tiff_pages}};

}  // namespace
}  // namespace framelane::fuzz
