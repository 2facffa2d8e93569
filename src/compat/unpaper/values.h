// The forms that the values of unpaper's options take. All throw Error E031 for text with no
// number, or no name, where one belongs. As in unpaper, other text after a number ends the value.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/number_list.h"

namespace framelane::unpaper {

int64_t parse_integer(std::string_view text);
double parse_real(std::string_view text);
/// One or two reals.
std::vector<double> parse_reals(std::string_view text);
/// The leading whole numbers of `a,b,...`, at most `most`. One in `in`, `cm` or `mm` is converted.
std::vector<double> parse_pixels(std::string_view text, size_t most, int64_t dpi);
/// A paper's name, or one or two lengths, as a width and a height in pixels.
std::vector<double> parse_size(std::string_view text, int64_t dpi);
/// Whether parse_size() converts both sides from a unit.
bool is_physical_size(std::string_view text);
/// `horizontal`, `vertical` or `both`.
std::string parse_directions(std::string_view text);
/// Those of left, top, right and bottom that `text` holds, with commas between.
std::string parse_edges(std::string_view text);
/// Empty text is every number.
NumberList parse_list(std::string_view text);

}  // namespace framelane::unpaper
