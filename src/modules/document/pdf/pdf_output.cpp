#include "modules/document/pdf/pdf_output.h"

#include <qpdf/Pipeline.hh>
#include <qpdf/QPDFWriter.hh>

#include "modules/document/pdf/page_painting.h"
#include "modules/document/pdf/pdf_editor.h"

namespace framelane::document {
namespace {

/// Collects qpdf's many small writes.
class FileSink final : public ::Pipeline {
 public:
  explicit FileSink(OutputFile& file) : ::Pipeline("output", nullptr), file_(file) {}

  void write(const unsigned char* data, size_t size) override {
    constexpr size_t kChunkBytes = size_t{256} << 10;
    chunk_ += as_text({data, size});
    if (chunk_.size() >= kChunkBytes) flush();
  }
  /// qpdf calls this from destructors, where nothing may throw.
  void finish() override {}
  void flush() {
    file_.write(chunk_);
    chunk_.clear();
  }

 private:
  OutputFile& file_;
  std::string chunk_;
};

void write(QPDF& pdf, const SpooledImages& images, OutputFile& file) {
  FileSink sink(file);
  QPDFWriter writer(pdf);
  writer.setOutputPipeline(&sink);
  writer.setDecodeLevel(qpdf_dl_none);
  writer.setMinimumPDFVersion(images.pdf_version());
  writer.setDeterministicID(true);
  writer.setNewlineBeforeEndstream(true);  // As PDF/A asks.
  writer.write();
  check_undamaged(pdf);
  sink.flush();
}

/// Also reads every object, which brings damage anywhere in the file to light.
void leave_streams_as_they_are(QPDF& pdf) {
  for (Object& object : pdf.getAllObjects()) {
    if (object.isStream() && !entry(object, "/Filter").isNull()) object.setFilterOnWrite(false);
  }
  check_undamaged(pdf);
}

void add_page(QPDF& pdf, const PageImage& image) {
  constexpr double kAssumedDpi = 300;
  const bool has_resolution = image.dpi_x > 0 && image.dpi_y > 0;
  const double width = image.width * kPointsPerInch / (has_resolution ? image.dpi_x : kAssumedDpi);
  const double height =
      image.height * kPointsPerInch / (has_resolution ? image.dpi_y : kAssumedDpi);
  const Object page = pdf.makeIndirectObject(Object::parse("<< /Type /Page >>"));
  set_page_box(page, {0, 0, width, height});
  paint_page(page, image.stream, {width, 0, 0, height, 0, 0}, std::nullopt);
  pdf.addPage(page, false);
}

}  // namespace

void write_new_pdf(std::span<const Extent> pictures, const Spool& spool, OutputFile& file) {
  QPDF pdf;
  pdf.emptyPDF();
  SpooledImages images(pdf, spool);
  for (const Extent& picture : pictures) add_page(pdf, images.add(picture));
  write(pdf, images, file);
}

Diagnostics write_edited_pdf(const PdfDocument& original, std::span<const GatheredPage> pages,
                             const Spool& spool, OutputFile& file) {
  return with_qpdf([&] {
    const std::unique_ptr<QPDF> objects = original.take_objects();
    QPDF& pdf = *objects;
    leave_streams_as_they_are(pdf);
    SpooledImages images(pdf, spool);
    Diagnostics warnings = edit_pages(pdf, pages, images);
    pdf.getWarnings();  // Slips in content streams, which are copied as they are.
    write(pdf, images, file);
    return warnings;
  });
}

}  // namespace framelane::document
