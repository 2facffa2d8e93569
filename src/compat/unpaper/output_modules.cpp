#include "compat/unpaper/output_modules.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "compat/unpaper/outputs.h"
#include "framelane/document_page.h"
#include "framelane/image_metadata.h"

namespace framelane::unpaper {
namespace {

/// The source keeps its path, so that messages still name the input.
void name_for_writer(FrameInfo& info, const std::string& output) {
  Source source = info.source ? *info.source : Source();
  source.name = std::filesystem::absolute(output).string();
  info.source = std::make_shared<const Source>(std::move(source));
}

/// The resolution at which a sheet that was resampled to a size such as a4 has that size; else 0.
double resampled_dpi(const Options& options) {
  double dpi = 0;
  for (const char* step : {"stretch", "zoom", "size", "post_stretch", "post_zoom", "post_size"}) {
    const auto given = options.settings.find(step);
    if (given == options.settings.end()) continue;
    const double* zoom = std::get_if<double>(&given->second.value);
    dpi = zoom != nullptr ? dpi * *zoom : static_cast<double>(given->second.dpi);
  }
  return dpi;
}

void supply_resolution(FrameData& page, const Options& options) {
  const auto* given = page.find<ImageMetadata>();
  ImageMetadata metadata = given != nullptr ? *given : ImageMetadata();
  double dpi = resampled_dpi(options);
  if (dpi == 0 && metadata.dpi_x <= 0) dpi = static_cast<double>(options.dpi.value_or(0));
  if (dpi == 0) return;
  metadata.dpi_x = metadata.dpi_y = dpi;
  page.attach(std::make_shared<const ImageMetadata>(std::move(metadata)));
}

/// Without its ties to the document that it came from, which the writer would copy.
Frame as_whole_document(const FrameData& page) {
  FrameData alone{.info = page.info, .payload = page.payload};
  if (const Attachment* metadata = page.attachment(ImageMetadata::kAttachmentName)) {
    alone.attach(*metadata);
  }
  const auto* place = page.find<DocumentPage>();
  alone.attach(std::make_shared<const DocumentPage>(
      DocumentPage{.lossy = place != nullptr && place->lossy}));
  return make_frame(std::move(alone));
}

class NamePagesStep final : public Step {
 public:
  NamePagesStep(const Job& job, const Options& options, const SheetListener& listener)
      : job_(job), options_(options), listener_(listener), formats_(formats_of(job, options)) {}

  StepTraits traits() const override {
    return {.kind = StepKind::Serial, .cheap = true, .takes_opaque = true};
  }

  void process(Frame frame, StepContext& context) override {
    if (frame->info.opaque) return pass_by(std::move(frame), context);
    const ScanFindings& findings = *frame->find<ScanFindings>();
    const Sheet& sheet = job_.sheets.at(findings.sheet - 1);
    if (findings.page == 0) {
      report_failures_before(findings.sheet - 1);
      listener_(sheet, &findings);
      ++reported_;
    }
    if (!formats_.empty()) send(*frame, sheet.outputs.at(findings.page), context);
  }

  void finish(StepContext& context) override {
    if (!context.stop_requested()) report_failures_before(job_.sheets.size());
  }

 private:
  /// A text page, on its way from one PDF to another.
  void pass_by(Frame frame, StepContext& context) {
    ++reported_;
    if (!formats_.empty()) context.emit(std::move(frame));
  }

  void report_failures_before(size_t position) {
    while (reported_ < position) listener_(job_.sheets[reported_++], nullptr);
  }

  void send(FrameData page, const std::string& output, StepContext& context) const {
    supply_resolution(page, options_);
    if (job_.gathers) return context.emit(make_frame(std::move(page)));

    name_for_writer(page.info, output);
    const std::string format = output_format(output, options_);
    const auto pin = static_cast<int>(std::ranges::find(formats_, format) - formats_.begin());
    if (format != "pdf") return context.emit_on(pin, make_frame(std::move(page)));

    context.emit_event({EventKind::BeginDocument, page.info});
    context.emit_on(pin, as_whole_document(page));
    context.emit_event({EventKind::EndDocument, page.info});
  }

  const Job& job_;
  const Options& options_;
  const SheetListener& listener_;
  std::vector<std::string> formats_;
  size_t reported_ = 0;
};

class NameSnapshotsStep final : public Step {
 public:
  explicit NameSnapshotsStep(const Job& job) : job_(job) {}

  StepTraits traits() const override { return {.cheap = true}; }

  void process(Frame frame, StepContext& context) override {
    FrameData snapshot = *frame;
    const Sheet& sheet = job_.sheets.at(frame->info.index);
    name_for_writer(snapshot.info,
                    fmt::format("_{}{}.pnm", frame->info.source->name, sheet.number));
    context.emit(make_frame(std::move(snapshot)));
  }

 private:
  const Job& job_;
};

/// For a module that leaves pictures where they are.
Pins passing_pins(const std::vector<std::string>& outputs) {
  Pins pins{.inputs = {{.name = "input", .kinds = {FrameKind::Image}, .memory = PinMemory::Any}}};
  for (const std::string& name : outputs)
    pins.outputs.push_back({.name = name, .memory = PinMemory::Any});
  return pins;
}

}  // namespace

std::vector<std::string> formats_of(const Job& job, const Options& options) {
  if (options.test_only) return {};
  std::set<std::string> formats;
  for (const Sheet& sheet : job.sheets) {
    for (const std::string& name : sheet.outputs) formats.insert(output_format(name, options));
  }
  return {formats.begin(), formats.end()};
}

ModuleSchema page_namer(const Job& job, const Options& options, const SheetListener& listener) {
  return {.name = "NamePages",
          .category = options.test_only ? Category::Sink : Category::Utility,
          .pins = passing_pins(formats_of(job, options)),
          .create = [&](const StepSetup&) {
            return make_stages(std::make_unique<NamePagesStep>(job, options, listener));
          }};
}

ModuleSchema snapshot_namer(const Job& job) {
  return {.name = "NameSnapshots",
          .category = Category::Utility,
          .pins = passing_pins({"output"}),
          .create = [&job](const StepSetup&) {
            return make_stages(std::make_unique<NameSnapshotsStep>(job));
          }};
}

}  // namespace framelane::unpaper
