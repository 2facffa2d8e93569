#include "modules/document/pdf/stream_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <qpdf/Pipeline.hh>

#include "modules/document/document.h"

namespace framelane::document {
namespace {

/// qpdf turns the exception into a failed result, so the reason is kept here.
class BoundedSink final : public ::Pipeline {
 public:
  explicit BoundedSink(uint64_t limit) : ::Pipeline("decoded", nullptr), limit_(limit) {}

  void write(const unsigned char* data, size_t size) override {
    overflowed = overflowed || size > limit_ - bytes.size();
    if (overflowed) throw std::runtime_error("too much data");
    bytes.append(reinterpret_cast<const char*>(data), size);
  }
  void finish() override {}

  std::string bytes;
  bool overflowed = false;

 private:
  uint64_t limit_;
};

Object parameters_object(const Filter& filter) {
  // A predictor allocates its rows before it sees any data.
  if (filter.parameter("/Columns", 1) > kMaxImageSide || filter.parameter("/Colors", 1) > 32) {
    throw_over_limit(fmt::format("a stream's rows are longer than {} pixels", kMaxImageSide));
  }
  if (filter.parameters.empty()) return Object::newNull();
  Object parameters = Object::newDictionary();
  for (const auto& [key, value] : filter.parameters) {
    parameters.replaceKey(key, Object::newInteger(value));
  }
  return parameters;
}

}  // namespace

long long Filter::parameter(const std::string& key, long long fallback) const {
  const auto found = parameters.find(key);
  return found != parameters.end() ? found->second : fallback;
}

bool Filter::is_general() const {
  static constexpr std::array kNames{"/FlateDecode", "/LZWDecode", "/ASCII85Decode",
                                     "/ASCIIHexDecode", "/RunLengthDecode"};
  return std::ranges::count(kNames, name) > 0;
}

std::vector<Filter> filters_of(const Object& stream) {
  constexpr size_t kMaxFilters = 8;
  const std::vector<Object> names = items(entry(stream, "/Filter"));
  if (names.size() > kMaxFilters) throw_over_limit("a stream has more than 8 filters");
  std::vector<Object> parameters = items(entry(stream, "/DecodeParms"));
  std::vector<Filter> filters;
  for (size_t i = 0; i < names.size(); ++i) {
    Filter& filter = filters.emplace_back(Filter{name_of(names[i])});
    if (i >= parameters.size() || !parameters[i].isDictionary()) continue;
    for (auto [key, value] : parameters[i].getDictAsMap()) {
      if (value.isInteger()) filter.parameters[key] = value.getIntValue();
      if (value.isBool()) filter.parameters[key] = value.getBoolValue() ? 1 : 0;
    }
  }
  return filters;
}

StreamData::StreamData(Object stream) : filters_(filters_of(stream)) {
  if (!stream.isStream()) throw_damaged_pdf("a stream is missing");
  raw_ = stream.getRawStreamData();
  filters_.erase(std::ranges::find_if_not(filters_, &Filter::is_general), filters_.end());
}

std::string StreamData::decode(uint64_t limit) const {
  Object names = Object::newArray();
  Object parameters = Object::newArray();
  for (const Filter& filter : filters_) {
    names.appendItem(Object::newName(filter.name));
    parameters.appendItem(parameters_object(filter));
  }
  QPDF scratch;
  scratch.setSuppressWarnings(true);
  scratch.emptyPDF();
  Object stream = scratch.newStream();
  stream.replaceStreamData(raw_, names, parameters);

  BoundedSink sink(limit);
  bool filtered = false;
  bool complete = false;
  try {
    complete = stream.pipeStreamData(&sink, &filtered, 0, qpdf_dl_specialized);
  } catch (const std::runtime_error&) {
    complete = false;
  }
  if (sink.overflowed) throw_over_limit(fmt::format("a stream unpacks to over {} bytes", limit));
  if (!complete || !filtered) throw_damaged_pdf("a stream cannot be unpacked");
  return std::move(sink.bytes);
}

}  // namespace framelane::document
