#include "modules/io/read_steps.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "modules/io/posix_file.h"

namespace framelane::io {
namespace {

void check_not_empty(size_t size) {
  if (size == 0) throw Error("E605", "the file is empty", "Replace it or remove it.");
}

void check_limit(uint64_t size, uint64_t max_bytes) {
  if (size <= max_bytes) return;
  throw Error("E606", fmt::format("the file is larger than the limit of {} bytes", max_bytes),
              "Raise the reader's max_bytes.");
}

/// Without O_NONBLOCK, opening a pipe would wait for its writer.
Descriptor open_to_read(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) throw_unreadable(error_text(errno));
  return file;
}

/// Returns how much of `bytes` it filled before the file ended.
size_t read_fully(const Descriptor& file, std::span<uint8_t> bytes) {
  size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count = read(file.get(), bytes.data() + filled, bytes.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_unreadable(error_text(errno));
    if (count > 0) filled += count;
  }
  return filled;
}

class FileReadStep final : public Step {
 public:
  explicit FileReadStep(uint64_t max_bytes) : max_bytes_(max_bytes) {}

  void process(Frame frame, StepContext& context) override {
    const Descriptor file = open_to_read(frame->info.source->path);
    struct stat status {};
    if (fstat(file.get(), &status) != 0) throw_unreadable(error_text(errno));
    if (!S_ISREG(status.st_mode)) throw_unreadable("it is not a regular file");
    const auto size = static_cast<size_t>(status.st_size);
    check_not_empty(size);
    check_limit(size, max_bytes_);

    Payload payload = context.allocate(EncodedFormat{.size = size}, MemoryType::Host);
    if (read_fully(file, payload.bytes()) != size) throw_unreadable("it shrank while being read");
    context.emit(with_payload(frame, std::move(payload)));
  }

 private:
  uint64_t max_bytes_;
};

class PipeReadStep final : public Step {
 public:
  PipeReadStep(uint64_t max_bytes, bool standard_input)
      : max_bytes_(max_bytes), standard_input_(standard_input) {}

  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  void process(Frame frame, StepContext& context) override {
    const Descriptor named =
        standard_input_ ? Descriptor() : open_to_read(frame->info.source->path);
    const std::optional<std::string> bytes =
        read_to_end(standard_input_ ? STDIN_FILENO : named.get(), context);
    if (!bytes) return;
    check_not_empty(bytes->size());
    Payload payload = context.allocate(EncodedFormat{.size = bytes->size()}, MemoryType::Host);
    std::memcpy(payload.bytes().data(), bytes->data(), bytes->size());
    context.emit(with_payload(frame, std::move(payload)));
  }

 private:
  static constexpr int kStopCheckMilliseconds = 100;

  /// Nothing if the run is stopped while it waits.
  std::optional<std::string> read_to_end(int descriptor, const StepContext& context) const {
    std::string bytes;
    std::array<char, size_t{64} << 10> chunk;
    while (true) {
      pollfd wanted{.fd = descriptor, .events = POLLIN};
      if (poll(&wanted, 1, kStopCheckMilliseconds) <= 0) {
        if (context.stop_requested()) return std::nullopt;
        continue;
      }
      const ssize_t count = read(descriptor, chunk.data(), chunk.size());
      if (count == 0) return bytes;
      if (count < 0 && errno != EINTR && errno != EAGAIN) throw_unreadable(error_text(errno));
      if (count < 0) continue;
      check_limit(bytes.size() + count, max_bytes_);
      bytes.append(chunk.data(), count);
    }
  }

  uint64_t max_bytes_;
  bool standard_input_;
};

}  // namespace

void throw_unreadable(const std::string& reason) {
  throw Error("E604", "cannot read the file: " + reason,
              "Check that it is still there and that you may read it.");
}

std::unique_ptr<Step> make_file_read_step(uint64_t max_bytes) {
  return std::make_unique<FileReadStep>(max_bytes);
}

std::unique_ptr<Step> make_pipe_read_step(uint64_t max_bytes, bool standard_input) {
  return std::make_unique<PipeReadStep>(max_bytes, standard_input);
}

}  // namespace framelane::io
