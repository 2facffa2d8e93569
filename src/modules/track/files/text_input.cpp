#include "modules/track/files/text_input.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "modules/io/paths.h"
#include "modules/io/read_steps.h"

namespace framelane::track_files {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;
constexpr int kStopCheckMilliseconds = 100;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

[[noreturn]] void throw_unreadable() { io::throw_unreadable(error_text(errno)); }

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for its writer.
TextInput::TextInput(const std::string& path, std::function<bool()> should_stop)
    : file_(path == io::kStandardStream
                ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)),
      should_stop_(std::move(should_stop)) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) throw_unreadable();
  if (S_ISREG(status.st_mode)) start_ = lseek(file_.get(), 0, SEEK_CUR);
}

void TextInput::rewind() {
  if (lseek(file_.get(), start_, SEEK_SET) < 0) throw_unreadable();
  read_ = {};
  line_number_ = 0;
}

bool TextInput::read_bytes() {
  std::array<char, kChunkBytes> chunk;
  while (!read_.has_all_bytes) {
    if (should_stop_ && should_stop_()) throw Stopped();
    pollfd wanted{.fd = file_.get(), .events = POLLIN};
    if (poll(&wanted, 1, kStopCheckMilliseconds) <= 0) continue;
    const ssize_t count = read(file_.get(), chunk.data(), chunk.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) throw_unreadable();
    read_.has_all_bytes = count == 0;
    if (count <= 0) continue;
    read_.bytes.erase(0, read_.bytes.size() - read_.undecoded.size());
    read_.undecoded = read_.bytes.append(chunk.data(), count);
    return true;
  }
  return false;
}

bool TextInput::read_text() {
  while (!read_.decoder) {
    if (read_.bytes.size() >= kSignatureBytes || !read_bytes()) {
      read_.decoder = decoder_for(read_.bytes);
    }
  }
  read_.text.erase(0, std::exchange(read_.line_start, 0));
  std::array<char, kChunkBytes> chunk;
  while (true) {
    const size_t before = read_.undecoded.size();
    const size_t count = read_.decoder->decode(read_.undecoded, read_.has_all_bytes, chunk);
    read_.text.append(chunk.data(), count);
    if (count > 0) return true;
    if (read_.undecoded.size() < before) continue;
    if (read_.has_all_bytes) return false;
    read_bytes();
  }
}

std::optional<std::string_view> TextInput::next_line() {
  size_t length = 0;
  const auto rest = [&] { return std::string_view(read_.text).substr(read_.line_start); };
  do {
    if (!rest().empty() && std::exchange(read_.follows_return, false) && rest().front() == '\n') {
      ++read_.line_start;
    }
    const std::string_view text = rest();
    length = std::find_if(text.begin() + length, text.end(),
                          [](char letter) { return letter == '\n' || letter == '\r'; }) -
             text.begin();
  } while (length == rest().size() && length <= kLongestLine && read_text());
  if (rest().empty()) return std::nullopt;

  std::string_view line = rest().substr(0, length);
  read_.follows_return = rest().substr(length).starts_with('\r');
  read_.line_start += std::min(length + 1, rest().size());
  ++line_number_;
  // Files that were joined have one each.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

}  // namespace framelane::track_files
