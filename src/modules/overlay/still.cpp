#include "modules/overlay/still.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "framelane/registry.h"
#include "framelane/transfer.h"
#include "modules/io/paths.h"
#include "modules/io/posix_file.h"

namespace framelane::overlay {
namespace {

constexpr uintmax_t kLargestFile = uintmax_t{1} << 30;

/// Lets a CPU step be called outside a run, and keeps the frame that it sends.
class LoneContext final : public StepContext {
 public:
  Frame result;

  void emit_on(int /*pin*/, Frame frame) override { result = std::move(frame); }
  void emit_event(Event /*event*/) override {}
  void fail(const FrameInfo& /*frame*/, Diagnostic diagnostic) override {
    throw Error(std::move(diagnostic));
  }
  void report(Diagnostic /*diagnostic*/) override {}
  Payload allocate(Format format, MemoryType /*memory*/) override {
    return Payload::allocate(std::move(format), host_pool());
  }
  void count(Counter /*counter*/, uint64_t /*amount*/) override {}
  void count_named(std::string_view /*name*/, uint64_t /*amount*/) override {}
  int input_pin() const override { return 0; }
  bool stop_requested() const override { return false; }

  void refuse(Frame /*frame*/) override { no_device(); }
  Device& device() override { no_device(); }
  DeviceStream& stream() override { no_device(); }
  void launch(ReplayableWork /*work*/) override { no_device(); }
  void retain(std::shared_ptr<const void> /*object*/) override { no_device(); }
  void resume_when_done(std::function<void(StepContext&)> /*resume*/) override { no_device(); }

 private:
  [[noreturn]] static void no_device() { throw std::logic_error("a CPU step used the device"); }
};

Payload read_file(const std::string& path) {
  std::error_code problem;
  const uintmax_t size = std::filesystem::file_size(path, problem);
  if (problem) throw Error("E941", problem.message());
  if (size > kLargestFile) throw Error("E941", "it is larger than the limit of 1 GiB");
  Payload file = Payload::allocate(EncodedFormat{.size = size}, host_pool());
  std::ifstream stream(path, std::ios::binary);
  if (!stream.read(reinterpret_cast<char*>(file.planes[0].data), size)) {
    throw Error("E941", "it cannot be opened or read");
  }
  return file;
}

Payload decode(Payload file) {
  const ModuleSchema* decoder = Registry::shared().find(Role::Decoder, kAnyImageCodec);
  if (decoder == nullptr) throw Error("E941", "the image family is not installed");
  LoneContext context;
  decoder->create({.properties = decoder->complete({})})[0]->process(
      make_frame({.payload = std::move(file)}), context);
  return context.result->payload;
}

}  // namespace

ImageView Still::view(const Backend& backend, StepContext& context) {
  if (backend.memory() == MemoryType::Host) return host_.image();
  const std::lock_guard lock(mutex_);
  if (!uploaded_) {
    // The buffer's own fence is not set until the call ends, which is too late for other calls.
    device_ = copy_payload(host_, backend.memory(), context);
    uploaded_ = context.stream().record();
  } else if (!uploaded_->is_done()) {
    context.stream().wait(*uploaded_);
  }
  context.retain(device_.buffer);
  return device_.image();
}

Payload load_picture(const Properties& properties, const std::string& property) {
  const std::string& path = properties.text(property);
  try {
    return decode(read_file(io::resolve_user_path(path)));
  } catch (const Error& error) {
    throw Error("E941",
                fmt::format("{} is '{}', which cannot be used: {}", property, path,
                            error.diagnostic().message),
                "Give a JPEG, PNG, TIFF, WebP, BMP or PNM file.");
  }
}

Facts facts_of_reading(const Properties& properties, const std::string& property) {
  struct stat status {};
  if (!properties.has(property) || properties.text(property).empty() ||
      stat(io::resolve_user_path(properties.text(property)).c_str(), &status) != 0) {
    return {};
  }
  return {.reads_file = [own = io::identity_of(status)](const FileIdentity& file) {
    return file.device == own.device && file.inode == own.inode;
  }};
}

}  // namespace framelane::overlay
