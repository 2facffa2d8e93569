#include <fmt/core.h>

#include <atomic>
#include <optional>

#include "core/heap.h"
#include "framelane/module.h"
#include "modules/document/document.h"
#include "modules/image/codecs/policy.h"
#include "modules/io/find_files.h"
#include "modules/io/image_header.h"
#include "modules/io/paths.h"
#include "modules/io/read_steps.h"

namespace framelane::document {
namespace {

/// The files, with what counting their pages has told.
struct Documents {
  struct Entry {
    uint64_t first_index = 0;
    uint32_t pages = 1;
    DocumentKind kind = DocumentKind::Image;
  };

  std::shared_ptr<const io::FileList> files;
  std::vector<Entry> entries;

  InputFile input(size_t position) const {
    const Entry& entry = entries[position];
    const auto source = std::make_shared<Source>(files->source(position));
    InputFile input{.path = source->path};
    for (uint32_t page = 0; page < std::max(entry.pages, 1U); ++page) {
      input.frames.push_back({.info = {.index = entry.first_index + page, .source = source}});
      input.frames.back().attach(
          std::make_shared<const DocumentPage>(DocumentPage{page + 1, entry.pages, entry.kind}));
    }
    return input;
  }
};

/// Opens each document and sends an empty frame for each page, so that the next stage can load
/// many at once.
class ListPagesStep final : public Step {
 public:
  ListPagesStep(const StepSetup& setup, ReadOptions options)
      : documents_(std::static_pointer_cast<const Documents>(setup.facts.state)),
        selection_(InputSelection::of(setup, documents_->entries.size())),
        options_(options),
        info_{.stream = setup.first_stream} {}

  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  bool produce(StepContext& context) override {
    if (sent_pages_ == 0) {
      if (selection_->is_empty()) return false;
      if (selection_->taken() == 0)
        documents_->files->report_passed_over("no image or PDF", context);
      if (!begin_document(context)) return true;
    }
    send_page(context);
    return true;
  }

 private:
  /// A file that cannot be opened stands for one failed frame.
  bool begin_document(StepContext& context) {
    const size_t position = selection_->take();
    // The pages of the files that are left out keep their numbers.
    if (position != next_file_) info_.index = documents_->entries[position].first_index;
    next_file_ = position + 1;
    info_.source = std::make_shared<Source>(documents_->files->source(position));
    try {
      open_ = open_document(*info_.source, options_);
    } catch (...) {
      context.fail(info_, diagnose_current_exception());
      ++info_.index;
      return false;
    }
    context.emit_event({EventKind::BeginDocument, info_});
    return true;
  }

  /// The end goes with the last page, so that a frame limit cannot come between them.
  void send_page(StepContext& context) {
    FrameData page{.info = info_};
    page.attach(std::make_shared<const DocumentPage>(
        DocumentPage{++sent_pages_, open_.page_count(), open_.kind}));
    if (open_.document) page.attach(std::make_shared<const PageOrigin>(PageOrigin{open_.document}));
    context.emit(make_frame(std::move(page)));
    if (sent_pages_ == open_.page_count()) {
      context.emit_event({EventKind::EndDocument, info_});
      sent_pages_ = 0;
      open_ = {};
    }
    ++info_.index;
  }

  std::shared_ptr<const Documents> documents_;
  std::shared_ptr<InputSelection> selection_;
  ReadOptions options_;
  FrameInfo info_;
  size_t next_file_ = 0;
  OpenedFile open_;
  uint32_t sent_pages_ = 0;
};

class LoadPageStep final : public Step {
 public:
  void process(Frame frame, StepContext& context) override {
    const auto* origin = frame->find<PageOrigin>();
    if (origin == nullptr) return read_whole_file_->process(std::move(frame), context);
    DocumentPage page = *frame->find<DocumentPage>();
    std::optional<LoadedPage> loaded = load(*origin->document, page.number, context);
    if (!loaded) return drop_unrendered(frame->info, context);
    page.lossy = loaded->lossy;

    FrameData data = *frame;
    data.payload = std::move(loaded->file);
    data.info.opaque = !loaded->instead.empty();
    data.attach(std::make_shared<const DocumentPage>(page));
    data.attach(std::make_shared<const PageOrigin>(PageOrigin{origin->document, loaded->scan}));
    if (data.info.opaque) report_no_scan(data.info, page.number, loaded->instead, context);
    context.emit(make_frame(std::move(data)));
  }

 private:
  static std::optional<LoadedPage> load(const Document& document, uint32_t number,
                                        StepContext& context) {
    try {
      return document.load_page(number, context);
    } catch (const RenderingStopped&) {
      return std::nullopt;
    } catch (...) {
      Diagnostic diagnostic = diagnose_current_exception();
      diagnostic.message = fmt::format("page {}: {}", number, diagnostic.message);
      throw Error(std::move(diagnostic));
    }
  }

  void drop_unrendered(const FrameInfo& info, StepContext& context) {
    context.count_named("dropped", 1);
    context.emit_event({EventKind::Gap, info});
    if (has_dropped_.exchange(true)) return;
    report_early_end(info, "pages still to be rendered are left out", context);
  }

  static void report_no_scan(const FrameInfo& info, uint32_t number, std::string_view content,
                             StepContext& context) {
    context.count_named("passed_through", 1);
    context.report(
        {.severity = Severity::Warning,
         .code = "W640",
         .location = {.path = describe(info)},
         .message = fmt::format("page {} has {}, and passes through unchanged", number, content),
         .fix = "To process such pages as pictures, set text_pages=render."});
  }

  std::unique_ptr<Step> read_whole_file_ = io::make_file_read_step(kMaxPageBytes);
  std::atomic<bool> has_dropped_ = false;
};

ReadOptions read_options(const Properties& properties) {
  return {.pdf_dpi = static_cast<int>(properties.integer("pdf_dpi")),
          .render_text_pages = properties.text("text_pages") == "render",
          .max_pixels = properties.has("max_pixels") ? properties.integer("max_pixels")
                                                     : codecs::kDefaultMaxPixels};
}

void describe_first_page(const Source& source, const OpenedFile& file, Facts& facts) {
  constexpr size_t kHeaderBytes = size_t{256} << 10;
  if (file.document) return file.document->describe_first_page(facts);
  const io::ImageHeader header = io::sniff_image_file(source.path, kHeaderBytes);
  facts.width = header.width;
  facts.height = header.height;
  facts.codec = header.codec;
}

Facts probe(const Properties& properties) {
  const std::shared_ptr<const io::FileList> files =
      io::find_files(io::resolve_user_path(properties.text("path")), properties.flag("recursive"),
                     io::Wanted::Documents);
  Facts facts = io::facts_of(files);
  const ReadOptions options = read_options(properties);
  const auto documents = std::make_shared<Documents>(Documents{files});
  uint64_t pages = 0;
  for (size_t position = 0; position < files->size(); ++position) {
    const Source source = files->source(position);
    OpenedFile file;
    try {
      file = open_document(source, options);
      if (facts.codec.empty()) describe_first_page(source, file, facts);
    } catch (const Error&) {
      // It fails by name when its turn comes, and the other files are read.
    }
    documents->entries.push_back({pages, file.page_count(), file.kind});
    pages += file.page_count();
  }
  facts.frame_count = pages;
  facts.state = documents;
  add_selection_facts(facts, {.input_count = files->size(), .input = [documents](size_t position) {
                                return documents->input(position);
                              }});
  release_freed_memory();  // The workers cannot reuse what counting pages took on this thread.
  return facts;
}

void configure(const Properties& properties, Pins& pins) {
  if (!properties.has("max_pixels")) return;
  pins.outputs[0].codec_properties.set("max_pixels", properties.values().at("max_pixels"));
}

Stages create(const StepSetup& setup) {
  return make_stages(std::make_unique<ListPagesStep>(setup, read_options(setup.properties)),
                     std::make_unique<LoadPageStep>());
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "path",
       .key_class = KeyClass::Required,
       .help = "A PDF, TIFF or image file, a folder of them, or a glob (** recurses)."},
      io::recursive_property(),
      {.name = "pdf_dpi",
       .type = PropertyType::Int,
       .default_value = int64_t{300},
       .min = 10,
       .max = 2400,
       .help = "The resolution of PDF pages that have to be rendered."},
      {.name = "text_pages",
       .type = PropertyType::Choice,
       .default_value = std::string("keep"),
       .choices = {"keep", "render"},
       .help = "Whether PDF pages with real text or vector drawing pass through unchanged, or "
               "become pictures."},
      {.name = "max_pixels",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 1,
       .help = "A page with more pixels is refused. Unset leaves the decoder's limit."},
  };
}

const Registration kDocumentReader([](Registry& registry) {
  registry.add({.name = "DocumentReader",
                .category = Category::Source,
                .help = "Reads PDF, multi-page TIFF and image files, one frame a page.",
                .tags = {"function:read", "backend:cpu", "media:image", "format:encoded",
                         "format:pdf", "format:tiff"},
                .pins = {.outputs = {{.name = "output",
                                      .kinds = {FrameKind::Encoded},
                                      .codec = std::string(kAnyImageCodec),
                                      .memory = PinMemory::Host}}},
                .properties = properties(),
                .configure = configure,
                .probe = probe,
                .create = create,
                .selects_inputs = true});
});

}  // namespace
}  // namespace framelane::document
