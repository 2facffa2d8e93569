#pragma once

#include <functional>
#include <string>
#include <vector>

namespace framelane::document {

/// An operator of a content stream, with as much of its operands as is needed to follow it.
struct Operation {
  std::string name;             ///< `ID` stands for a whole inline image.
  std::vector<double> numbers;  ///< The first six.
  std::string resource;         ///< The first name.
  bool has_text = false;        ///< Whether any string holds more than spaces.
};

/// Like a viewer, it passes over what makes no sense.
void for_each_operation(const std::string& content,
                        const std::function<void(const Operation&)>& visit);

}  // namespace framelane::document
