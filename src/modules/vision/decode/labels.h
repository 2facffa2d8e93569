// The names of classes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace framelane::vision::decode {

/// By class number. None has a line break.
using Labels = std::vector<std::string>;

Labels coco_labels();
/// One a line. Empty lines count, except at the end.
Labels labels_in_lines(std::string_view text);
/// Throws Error E553 unless it is an ordinary file of a sensible size, with a label in it.
Labels labels_in_file(const std::string& path);
/// From a Python or JSON list, or a dictionary by number, as exporters leave in a model's
/// metadata: `{0: 'person', 1: "baker's van"}`. Empty if the text is neither.
Labels labels_in_metadata(std::string_view text);

/// The numbers of a comma-separated list of labels and numbers. A `class_count` of 0 is unknown.
/// Throws Error E554 at one that names no class.
std::vector<int> classes_named(std::string_view list, const Labels& labels, int class_count);

}  // namespace framelane::vision::decode
