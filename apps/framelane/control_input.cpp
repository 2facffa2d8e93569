#include "control_input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "commands.h"
#include "core/error_text.h"
#include "framelane/log.h"

namespace framelane::cli {
namespace {

constexpr size_t kLongestLine = size_t{64} << 10;
constexpr size_t kChunk = size_t{4} << 10;
constexpr size_t kPipeCapacity = size_t{64} << 10;
constexpr size_t kLargestFile = size_t{16} << 20;
constexpr int kStopCheckMilliseconds = 20;
constexpr std::chrono::milliseconds kPauseBetweenReads{10};
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool reads_standard_input(const PlanStep& step) {
  const auto is_standard_input = [](const auto& property) {
    const auto* text = std::get_if<std::string>(&property.second);
    return text != nullptr && (*text == "-" || *text == "/dev/stdin");
  };
  return step.pins.inputs.empty() &&
         std::ranges::any_of(step.modules.front().properties.values(), is_standard_input);
}

int open_input(const std::string& path, const Plan& plan) {
  const auto refusal = [&](std::string_view why) {
    return UsageError(fmt::format("--control: cannot read '{}': {}", path, why));
  };
  const bool is_standard = path == "-" || path == "/dev/stdin";
  if (is_standard && std::ranges::any_of(plan.steps, reads_standard_input)) {
    throw refusal("the pipeline reads standard input; use a FIFO, which mkfifo makes");
  }
  struct stat status {};
  if ((is_standard ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0) {
    throw refusal(error_text(errno));
  }
  if (S_ISDIR(status.st_mode)) throw refusal(error_text(EISDIR));
  if (std::cmp_greater(status.st_size, kLargestFile)) {
    throw refusal(fmt::format("it is larger than the limit of {} MiB", kLargestFile >> 20));
  }
  if (is_standard) return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  // As one of a FIFO's writers ourselves, we outlast each of the others.
  const int flags = O_NONBLOCK | O_CLOEXEC | O_NOCTTY;
  int file = S_ISFIFO(status.st_mode) ? open(path.c_str(), O_RDWR | flags) : -1;
  if (file < 0) file = open(path.c_str(), O_RDONLY | flags);
  if (file < 0) throw refusal(error_text(errno));
  return file;
}

}  // namespace

ControlInput::ControlInput(const std::string& path, Pipeline& pipeline)
    : name_(path == "-" ? "standard input" : path),
      pipeline_(pipeline),
      file_(open_input(path, pipeline.plan())) {
  struct stat status {};
  fstat(file_, &status);
  const size_t at_hand = std::max<size_t>(status.st_size, kPipeCapacity);
  Outcome outcome = Outcome::Read;
  for (size_t reads = 0; outcome == Outcome::Read && reads <= at_hand / kChunk + 1; ++reads) {
    outcome = read_some(0);
  }
  if (outcome == Outcome::Ended) return;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested() && read_some(kStopCheckMilliseconds) != Outcome::Ended) {
      // Requests go ahead of frames, so a writer that never pauses would leave those no turn.
      std::this_thread::sleep_for(kPauseBetweenReads);
    }
  });
}

ControlInput::~ControlInput() {
  thread_ = {};
  close(file_);
}

ControlInput::Outcome ControlInput::read_some(int timeout_ms) {
  pollfd input{.fd = file_, .events = POLLIN};
  if (poll(&input, 1, timeout_ms) <= 0) return Outcome::Nothing;
  std::array<char, kChunk> bytes;
  const ssize_t size = read(file_, bytes.data(), bytes.size());
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return Outcome::Nothing;
  if (size < 0) {
    log(Severity::Error, fmt::format("--control: cannot read '{}': {}", name_, error_text(errno)));
    return Outcome::Ended;
  }
  if (size == 0) {
    end_line();
    return Outcome::Ended;
  }
  for (const char byte : std::string_view(bytes.data(), size)) {
    if (byte == '\n') {
      end_line();
    } else if (line_.size() <= kLongestLine) {
      line_ += byte;
    }
  }
  return Outcome::Read;
}

void ControlInput::end_line() {
  std::string line = std::exchange(line_, {});
  if (line_number_ == 0 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  line_number_ = std::min(line_number_, INT32_MAX - 1) + 1;
  try {
    if (line.size() > kLongestLine) {
      throw Error("E918",
                  fmt::format("the line is longer than the limit of {} KiB", kLongestLine >> 10),
                  "Give one request a line.");
    }
    pipeline_.control(line);
  } catch (const Error& error) {
    Diagnostic problem = error.diagnostic();
    problem.location = {.file = name_, .line = line_number_};
    log(problem);
  }
}

}  // namespace framelane::cli
