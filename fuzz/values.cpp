// The small languages of properties, options and requests.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/framelane/shard_text.h"
#include "core/number_list.h"
#include "core/pixel_format_list.h"
#include "core/text.h"
#include "core/unicode.h"
#include "framelane/optimisations.h"
#include "fuzz/check.h"
#include "modules/io/path_template.h"
#include "modules/io/paths.h"
#include "modules/overlay/shape_list.h"
#include "run/control_line.h"
#include "run/metrics_response.h"

namespace framelane::fuzz {
namespace {

bool check_property(std::string_view text) {
  using enum PropertyType;
  bool is_more_than_text = false;
  for (const PropertyType type : {Bool, Int, Float, String, Choice, Numbers}) {
    const PropertySpec spec{.name = "key", .type = type, .choices = {"one", "Two"}};
    Value value;
    if (!succeeds([&] { value = spec.coerce(std::string(text)); })) continue;
    require(surely("a printed value can be read", [&] { return spec.coerce(to_string(value)); }) ==
                value,
            "it is the same");
    is_more_than_text = is_more_than_text || type != String;
  }
  return is_more_than_text;
}

bool check_number_list(std::string_view text) {
  const std::optional<NumberList> list = NumberList::parse(text);
  if (!list) return false;
  const std::optional<NumberList> again = NumberList::parse(list->to_string());
  require(again && again->to_string() == list->to_string(), "a printed list is the same");
  require(list->empty() || (list->front() >= 0 && list->contains(list->front())),
          "a list has its first number");
  return true;
}

bool check_name_lists(std::string_view text) {
  return succeeds([&] { Optimisations().disable(text); }) || succeeds([&] {
           const PixelFormatSet formats = parse_pixel_formats("accept", text);
           require(parse_pixel_formats("accept", to_string(formats, ",")) == formats,
                   "printed formats are the same");
         });
}

bool check_color(std::string_view text) {
  const ops::Color color = ops::parse_color(text);
  std::string hexadecimal = "#";
  for (const double level : color) hexadecimal += fmt::format("{:02x}", std::lround(level * 255));
  require(surely("a colour has a code", [&] { return ops::parse_color(hexadecimal); }) == color,
          "its code gives the same colour");
  return true;
}

bool check_shape_list(std::string_view text) {
  for (const overlay::Shape& shape : overlay::parse_shapes(text)) {
    for (const float number : shape.numbers) {
      require(std::abs(number) <= kMaxImageSide, "a position is within the limit");
    }
    std::vector<draw::Primitive> primitives;
    append_primitives(shape, 3, {}, primitives);
    require(!primitives.empty(), "a shape draws something");
  }
  return true;
}

bool check_path_template(std::string_view text) {
  const FrameInfo frame{.index = 7, .source = std::make_shared<Source>(Source{.name = "photo"})};
  const Shard shard{2, 3};
  const io::PathTemplate literal(shard.fill_in(literal_template(text)));
  require(!literal.has_placeholder() && literal.expand(frame, "png") == text,
          "any path can be written as a template");
  const io::PathTemplate given(shard.fill_in(text));
  const std::string path = given.expand(frame, "png");
  require(!path.starts_with('/') || text.starts_with('/'), "a relative path stays relative");
  require(given.has_index() == (path != given.expand({.index = 8, .source = frame.source}, "png")),
          "frames differ by their index, if there is one");
  return given.has_placeholder();
}

/// Three names. Sorting needs a strict order.
bool check_natural_order(std::string_view text) {
  const std::string_view a = take_field(text);
  const std::string_view b = take_field(text);
  const bool rises = io::natural_less(a, b);
  require(rises + io::natural_less(b, a) + (a == b) == 1, "of two names, one comes first");
  require(!rises || !io::natural_less(b, text) || io::natural_less(a, text), "order carries over");
  return rises;
}

bool check_unicode(std::string_view bytes) {
  const std::optional<std::string> text = to_utf8(bytes);
  require(!text || 2 * text->size() <= 3 * bytes.size(), "two bytes give three at most");
  return text.has_value();
}

bool check_shard(std::string_view text) {
  try {
    const Shard shard = cli::parse_shard(text);
    require(shard.index < shard.count, "a shard is one of its count");
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

bool check_control_line(std::string_view text) {
  using enum run::ControlLine::Verb;
  const std::optional<run::ControlLine> line = run::parse_control_line(text);
  if (!line) return false;
  require(line->verb != Set || (!line->module_id.empty() && !line->values.values().empty()),
          "set names a module and a value");
  require(line->verb != Stop || (line->module_id.empty() && line->values.values().empty()),
          "stop names neither");
  return true;
}

bool check_metrics_request(std::string_view request) {
  const auto page = [] { return std::string("frames 1\n"); };
  const std::string response = run::response_to(request, page);
  if (response.empty()) {
    require(request.size() <= run::kLongestRequest, "a long request is not waited for");
    return false;
  }
  require(run::response_to(std::string(request) + "more", page) == response,
          "what follows a request changes nothing");
  std::string_view body = response;
  const std::string_view head = take_field(body, "\r\n\r\n");
  require(body.empty() ? contains(request, "HEAD")
                       : contains(head, fmt::format("Content-Length: {}\r", body.size())),
          "the body has the stated length");
  require(body != page() || contains(request, "/metrics"), "the page is at one path");
  return head.starts_with("HTTP/1.1 200");
}

const CheckTable kValueChecks{{"property", check_property},
                              {"number-list", check_number_list},
                              {"name-lists", check_name_lists},
                              {"color", check_color},
                              {"shape-list", check_shape_list},
                              {"path-template", check_path_template},
                              {"natural-order", check_natural_order},
                              {"unicode", check_unicode},
                              {"shard", check_shard},
                              {"control-line", check_control_line},
                              {"metrics-request", check_metrics_request}};

}  // namespace
}  // namespace framelane::fuzz
