// An extended attribute of an output, which tells a resumed run what the file was made from.
#pragma once

#include <string>
#include <string_view>

namespace framelane {

/// For a file that is whole, but lacks the result for a part of its input.
inline constexpr std::string_view kIncompleteStamp = "incomplete";

/// Does nothing on a file system with no such attributes.
void stamp_file(int descriptor, std::string_view stamp);
/// Empty if it has none.
std::string read_stamp(const std::string& path);

}  // namespace framelane
