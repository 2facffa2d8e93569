#pragma once

#include <map>
#include <memory>
#include <qpdf/Buffer.hh>
#include <string>
#include <vector>

#include "modules/document/pdf/pdf_file.h"

namespace framelane::document {

struct Filter {
  std::string name;
  std::map<std::string, long long> parameters;  ///< True and false are 1 and 0.

  long long parameter(const std::string& key, long long fallback) const;
  /// Whether it packs any bytes, as Flate does, rather than pictures.
  bool is_general() const;
};

/// In the order of decoding.
std::vector<Filter> filters_of(const Object& stream);

/// A stream's bytes, taken out of their file so that decoding them needs no lock on it.
class StreamData {
 public:
  explicit StreamData(Object stream);

  /// Undoes the filters up to the first that is not general. Throws Error if the data is damaged
  /// or grows beyond `limit` bytes.
  std::string decode(uint64_t limit) const;

 private:
  std::shared_ptr<::Buffer> raw_;
  std::vector<Filter> filters_;
};

}  // namespace framelane::document
