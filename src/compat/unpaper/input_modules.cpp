#include "compat/unpaper/input_modules.h"

#include <algorithm>

#include "compat/unpaper/documents.h"
#include "framelane/document_page.h"
#include "framelane/image_metadata.h"
#include "modules/io/file_list.h"
#include "modules/io/image_header.h"
#include "modules/io/posix_file.h"

namespace framelane::unpaper {
namespace {

std::vector<const Input*> inputs_of(const Job& job) {
  std::vector<const Input*> inputs;
  for (const Sheet& sheet : job.sheets) {
    for (const Input& input : sheet.inputs) inputs.push_back(&input);
  }
  return inputs;
}

class PickStep final : public Step {
 public:
  explicit PickStep(const Job& job) : wanted_(inputs_of(job)) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  void process(Frame frame, StepContext& context) override {
    const uint64_t page = frame->find<DocumentPage>()->number;
    for (; next_ < wanted_.size() && wanted_[next_]->page == page; ++next_) {
      FrameData picked = *frame;
      picked.info.index = next_;
      context.emit(make_frame(std::move(picked)));
    }
  }

 private:
  std::vector<const Input*> wanted_;
  size_t next_ = 0;
};

template <class Sample>
void copy_first_channel(const ImageView& rgba, const ImageView& gray) {
  for (int y = 0; y < gray.format.height; ++y) {
    const auto* from = reinterpret_cast<const Sample*>(rgba.planes[0].row(y));
    auto* to = reinterpret_cast<Sample*>(gray.planes[0].row(y));
    for (int x = 0; x < gray.format.width; ++x, from += 4) to[x] = *from;
  }
}

class DropAlphaStep final : public Step {
 public:
  void process(Frame frame, StepContext& context) override {
    const auto* metadata = frame->find<ImageMetadata>();
    const ImageView given = frame->payload.image();
    if (metadata == nullptr || metadata->stored_as != StoredAs::GrayAlpha ||
        !info(given.format.pixels).has_alpha()) {
      return context.emit(std::move(frame));
    }
    const bool is_deep = info(given.format.pixels).sample_bytes() == 2;
    ImageFormat format = given.format;
    format.pixels = is_deep ? PixelFormat::Gray16 : PixelFormat::Gray;
    Payload gray = context.allocate(format, MemoryType::Host);
    (is_deep ? copy_first_channel<uint16_t> : copy_first_channel<uint8_t>)(given, gray.image());
    context.emit(with_payload(frame, std::move(gray)));
  }
};

}  // namespace

ModuleSchema listed_file_reader(const Job& job, Registry& registry) {
  ModuleSchema schema = installed_module(registry, "FileReader");
  schema.name = "ListedFileReader";
  schema.probe = [&job](const Properties&) {
    const auto files = std::make_shared<io::FileList>("");
    for (const Input* input : inputs_of(job)) {
      files->add(input->path);
      if (struct stat status{}; stat(input->path.c_str(), &status) == 0) {
        files->add_identity(io::identity_of(status));
      }
    }
    Facts facts = io::facts_of(files);
    io::sample_headers(*files, facts);
    return facts;
  };
  return schema;
}

ModuleSchema picking_document_reader(const Job& job, Registry& registry) {
  ModuleSchema schema = installed_module(registry, "DocumentReader");
  schema.name = "PickingDocumentReader";
  schema.probe = [&job, probe = schema.probe](const Properties& properties) {
    Facts facts = probe(properties);
    facts.frame_count = inputs_of(job).size();
    return facts;
  };
  schema.create = [&job, create = schema.create](const StepSetup& setup) {
    // The first stage only lists the pages, so those that are dropped are never rendered.
    Stages stages = create(setup);
    stages.insert(stages.begin() + 1, std::make_unique<PickStep>(job));
    return stages;
  };
  return schema;
}

ModuleSchema alpha_dropper() {
  using enum PixelFormat;
  const Pin pictures{.name = "pictures",
                     .kinds = {FrameKind::Image},
                     .formats = {Gray, Gray16, Rgb, Rgb48, Rgba, Rgba64}};
  return {
      .name = "DropGrayAlpha",
      .pins = {.inputs = {pictures}, .outputs = {pictures}},
      .create = [](const StepSetup&) { return make_stages(std::make_unique<DropAlphaStep>()); }};
}

bool may_have_gray_alpha(const Job& job) {
  constexpr size_t kSignatureBytes = 32;
  return !job.reads_document() && std::ranges::any_of(inputs_of(job), [](const Input* input) {
    const std::string_view codec = io::sniff_image_file(input->path, kSignatureBytes).codec;
    return codec == "png" || codec == "tiff";
  });
}

}  // namespace framelane::unpaper
