#include "modules/video/av/library.h"

#include <array>
#include <cstdio>
#include <utility>

#include "core/passwords.h"
#include "modules/video/av/concealment_watch.h"
#include "modules/video/av/damage_watch.h"

namespace framelane::video {
namespace {

thread_local std::string complaint;

void keep_complaint(void* source, int level, const char* format, va_list arguments) {
  ConcealmentWatch::read_log(source, format);
  if (level > AV_LOG_ERROR) return;
  DamageWatch::note_error(source);
  std::array<char, 1024> line{};
  // A cut line could end within a password, where nothing marks it as one.
  const int length = std::vsnprintf(line.data(), line.size(), format, arguments);
  if (length < 0 || length >= std::ssize(line)) return;
  complaint = line.data();
  complaint.erase(complaint.find_last_not_of(" .\n") + 1);
}

[[maybe_unused]] const bool kLogIsTaken = (av_log_set_callback(keep_complaint), true);

}  // namespace

Dictionary::Dictionary(const Options& options) {
  for (const auto& [key, value] : options) av_dict_set(&entries_, key.c_str(), value.c_str(), 0);
}

Options Dictionary::remaining() const { return to_options(entries_); }

Options to_options(const AVDictionary* entries) {
  Options options;
  const AVDictionaryEntry* entry = nullptr;
  while ((entry = av_dict_get(entries, "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr) {
    options[entry->key] = entry->value;
  }
  return options;
}

std::string explain(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> meaning{};
  av_strerror(status, meaning.data(), meaning.size());
  const std::string detail = without_passwords(std::exchange(complaint, {}));
  return meaning.data() + (detail.empty() ? "" : " (" + detail + ")");
}

void forget_complaint() { complaint.clear(); }

}  // namespace framelane::video
