#include "framelane/image_chain.h"

#include <fmt/core.h>

namespace framelane {
namespace {

class CpuChainStep final : public Step {
 public:
  explicit CpuChainStep(ImageChain chain) : chain_(std::move(chain)) {}

  void process(Frame frame, StepContext& context) override {
    const auto links = chain_.specialise(frame->payload.image().format);
    if (links.empty()) return context.emit(std::move(frame));
    FrameData next = *frame;
    frame.reset();  // Each picture returns to the pool, still in cache, as soon as it is read.
    for (const ImageChain::Link& link : links) {
      Payload result = context.allocate(link.output, MemoryType::Host);
      link.operation->run(next.payload.image(), result.image());
      next.payload = std::move(result);
    }
    context.emit(make_frame(std::move(next)));
  }

  void reconfigure(std::string_view module_id, const Properties& properties) override {
    chain_.reconfigure(module_id, properties);
  }

 private:
  ImageChain chain_;
};

}  // namespace

void ImageChain::append(std::string module_id, const ModuleSchema& schema,
                        const Properties& properties) {
  members_.push_back({std::move(module_id), &schema, schema.create_operation(properties)});
}

void ImageChain::reconfigure(std::string_view module_id, const Properties& properties) {
  for (Member& member : members_) {
    if (member.module_id == module_id) {
      member.operation = member.schema->create_operation(properties);
    }
  }
}

std::vector<ImageChain::Link> ImageChain::specialise(const ImageFormat& input) const {
  std::vector<Link> links;
  ImageFormat format = input;
  for (const Member& member : members_) {
    try {
      const ImageFormat output = member.operation->output_format(format);
      if (output == format && member.operation->is_identity(format)) continue;
      links.push_back({member.operation.get(), format, output});
      format = output;
    } catch (const Error& error) {
      Diagnostic diagnostic = error.diagnostic();
      diagnostic.message = fmt::format("{}: {}", member.module_id, diagnostic.message);
      throw Error(std::move(diagnostic));
    }
  }
  return links;
}

std::unique_ptr<Step> make_cpu_chain_step(ImageChain chain) {
  return std::make_unique<CpuChainStep>(std::move(chain));
}

}  // namespace framelane
