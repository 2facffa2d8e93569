#include "modules/document/gather_step.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/file_stamp.h"
#include "modules/document/gathered_pages.h"
#include "modules/document/pdf/pdf_output.h"
#include "modules/document/tiff/tiff_output.h"
#include "modules/io/name_claims.h"

namespace framelane::document {
namespace {

using Fate = GatheredPage::Fate;

/// A PDF or TIFF file in the making.
struct Output {
  DocumentKind kind = DocumentKind::Pdf;
  std::unique_ptr<OutputFile> file;
  Spool spool;
  std::vector<Extent> pictures;  ///< Its pages, unless it is an input PDF with changes.
};

struct OpenDocument {
  GatheredPages pages;
  bool has_frames = false;
  /// Null before the first frame, and if the file is skipped, refused, or written frame by frame.
  std::shared_ptr<Output> output;
};

Diagnostic about(const FrameInfo& document, Diagnostic diagnostic) {
  diagnostic.location.path = describe(document);
  return diagnostic;
}

void report_unfinished(const FrameInfo& document, StepContext& context) {
  report_early_end(document, "the document is not written", context);
}

void report_failed_pages(const FrameInfo& document, std::span<const GatheredPage> pages,
                         StepContext& context) {
  const std::string failed =
      list_pages(pages, [](const GatheredPage& page) { return page.fate == Fate::Failed; });
  if (failed.empty()) return;
  context.report(about(
      document,
      {.severity = Severity::Warning,
       .code = "W644",
       .message = fmt::format("after a failure, the original content is kept on {}", failed)}));
}

/// Adds all of the document's pages, or none.
void add_pictures(const Document* original, std::span<const GatheredPage> pages, Output& output,
                  StepContext& context) {
  std::vector<Extent> pictures;
  for (uint32_t number = 1; number <= pages.size(); ++number) {
    const GatheredPage& page = pages[number - 1];
    pictures.insert(pictures.end(), page.parts.begin(), page.parts.end());
    if (page.fate != Fate::Failed && page.fate != Fate::Opaque) continue;
    if (output.kind != DocumentKind::Tiff) {
      throw Error("E644",
                  fmt::format("page {} failed, and a PDF cannot hold it as it was, so the document "
                              "is not written",
                              number),
                  "Mend that page, or write TIFF, which keeps it.");
    }
    pictures.push_back(output.spool.append(original->page_as_tiff(number, context).bytes()));
  }
  output.pictures.insert(output.pictures.end(), pictures.begin(), pictures.end());
}

void write_pictures(Output& output) {
  if (output.pictures.empty()) return;
  const auto write = output.kind == DocumentKind::Pdf ? write_new_pdf : write_tiff;
  write(output.pictures, output.spool, *output.file);
  output.file->commit();
}

class GatherStep final : public Step {
 public:
  GatherStep(DocumentTarget target, OverwritePolicy policy)
      : target_(std::move(target)), policy_(std::move(policy)) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .takes_opaque = true}; }

  void process(Frame frame, StepContext& context) override {
    if (frame->info.opaque && frame->find<PageOrigin>() == nullptr) return;
    if (const auto found = open_.find(frame->info.stream); found != open_.end()) {
      return add_frame(*frame, found->second, context);
    }
    OpenDocument alone{GatheredPages(frame->info)};
    add_frame(*frame, alone, context);
    end_document(alone, context);
  }

  void on_event(const Event& event, StepContext& context) override {
    if (event.kind == EventKind::BeginDocument) {
      open_.insert_or_assign(event.info.stream, OpenDocument{GatheredPages(event.info)});
      return;
    }
    const auto found = open_.find(event.info.stream);
    if (found == open_.end()) return;
    if (event.kind == EventKind::Gap) found->second.pages.add_gap();
    if (event.kind != EventKind::EndDocument) return;
    auto ended = open_.extract(found);
    try {
      end_document(ended.mapped(), context);
    } catch (const RenderingStopped&) {
      report_unfinished(ended.mapped().pages.info(), context);
    } catch (...) {
      throw Error(about(ended.mapped().pages.info(), diagnose_current_exception()));
    }
  }

  void finish(StepContext& context) override {
    const bool cut_short = !open_.empty() || context.stop_requested();
    for (const auto& [stream, document] : std::exchange(open_, {})) {
      if (document.output && document.output != common_) {
        report_unfinished(document.pages.info(), context);
      }
    }
    const std::shared_ptr<Output> common = std::move(common_);
    if (!common) return;
    if (!cut_short) return write_pictures(*common);
    const Source output{.path = target_.document_path(*common_start_)};
    report_unfinished({.source = std::make_shared<Source>(output)}, context);
  }

 private:
  void add_frame(const FrameData& frame, OpenDocument& document, StepContext& context) {
    const DocumentKind kind = target_.kind_for(frame);
    if (kind == DocumentKind::Image) return write_image(frame, document.pages.info(), context);
    if (!std::exchange(document.has_frames, true)) {
      document.output = output_for(frame, kind, document.pages.info(), context);
    }
    if (document.output) document.pages.add(frame, document.output->spool);
  }

  void write_image(const FrameData& frame, const FrameInfo& document, StepContext& context) {
    if (frame.info.opaque) {
      throw Error("E645",
                  fmt::format("page {} is no scan, and cannot pass through to an image file",
                              frame.find<DocumentPage>()->number),
                  "Set text_pages=render on the reader, or write PDF or TIFF.");
    }
    if (const auto file = open_file(target_.image_path(frame, document), context)) {
      file->write(as_text(frame.payload.bytes()));
      file->commit();
    }
  }

  /// Under one fixed name, documents share a file. A PDF cannot share a PDF, since it is kept
  /// with all its structure.
  std::shared_ptr<Output> output_for(const FrameData& frame, DocumentKind kind,
                                     const FrameInfo& document, StepContext& context) {
    const auto* origin = frame.find<PageOrigin>();
    if (!target_.is_one_file() || (origin != nullptr && edits(*origin->document, kind))) {
      return open_output(kind, document, context);
    }
    if (!common_start_) {
      common_start_ = document;
      common_ = open_output(kind, document, context);
    }
    return common_ && common_->kind != kind ? open_output(kind, document, context) : common_;
  }

  static bool edits(const Document& original, DocumentKind output) {
    return original.kind() == DocumentKind::Pdf && output == DocumentKind::Pdf;
  }

  std::shared_ptr<Output> open_output(DocumentKind kind, const FrameInfo& document,
                                      StepContext& context) {
    auto file = open_file(target_.document_path(document), context);
    return file ? std::make_shared<Output>(Output{kind, std::move(file)}) : nullptr;
  }

  std::unique_ptr<OutputFile> open_file(const std::string& path, StepContext& context) {
    claims_->claim(path);
    auto file = OutputFile::open(path, policy_);
    if (!file) context.count_named("skipped", 1);
    return file;
  }

  void end_document(OpenDocument& document, StepContext& context) {
    if (!document.output) return;
    Output& output = *document.output;
    const FrameInfo& info = document.pages.info();
    // Stopping drops the pages that are being rendered.
    if (document.pages.has_gaps() && context.stop_requested()) {
      return report_unfinished(info, context);
    }
    const std::vector<GatheredPage> pages = document.pages.take_pages();
    if (std::ranges::count(pages, Fate::Failed, &GatheredPage::fate) > 0) {
      stamp_file(output.file->descriptor(), kIncompleteStamp);
    }
    const Document* original = document.pages.original().get();
    if (original != nullptr && edits(*original, output.kind)) {
      Diagnostics warnings = write_edited_pdf(static_cast<const PdfDocument&>(*original), pages,
                                              output.spool, *output.file);
      output.file->commit();
      for (Diagnostic& warning : warnings) context.report(about(info, std::move(warning)));
    } else {
      add_pictures(original, pages, output, context);
      if (document.output != common_) write_pictures(output);
    }
    report_failed_pages(info, pages, context);
  }

  DocumentTarget target_;
  OverwritePolicy policy_;
  std::shared_ptr<io::NameClaims> claims_ = io::NameClaims::for_new_writer();
  std::map<uint32_t, OpenDocument> open_;  // By stream.
  std::shared_ptr<Output> common_;         // The file that documents share; written at the end.
  std::optional<FrameInfo> common_start_;  // The first document that asked for it.
};

}  // namespace

std::unique_ptr<Step> make_gather_step(DocumentTarget target, OverwritePolicy policy) {
  return std::make_unique<GatherStep>(std::move(target), std::move(policy));
}

}  // namespace framelane::document
