#include "modules/document/pdf/page_content.h"

#include <algorithm>
#include <qpdf/QPDFPageObjectHelper.hh>
#include <utility>

#include "core/text.h"
#include "modules/document/document.h"
#include "modules/document/pdf/operations.h"
#include "modules/document/pdf/stream_data.h"

namespace framelane::document {
namespace {

constexpr uint64_t kMaxContentBytes = uint64_t{128} << 20;
/// What a stream counts as at least, so that forms that call each other often meet the limit soon.
constexpr uint64_t kLeastStreamBytes = 1024;
constexpr size_t kMaxSavedStates = 4096;
constexpr size_t kMaxImages = 100'000;

enum class Fill { Black, White, Other };

struct GraphicsState {
  Matrix matrix;  ///< To the upright page.
  Box clip;
  bool plain = true;  ///< No clipping but to `clip`, no blending, and nothing optional.
  Fill fill = Fill::Black;
  bool clear_fill = false;
  int text_mode = 0;
};

Fill fill_of(const Operation& operation) {
  const std::vector<double>& parts = operation.numbers;
  const auto all_are = [&](double level) {
    return std::ranges::count(parts, level) == std::ssize(parts);
  };
  if (operation.name == "k") return all_are(0) ? Fill::White : Fill::Other;
  if (operation.name != "g" && operation.name != "rg") return Fill::Other;
  return all_are(0) ? Fill::Black : all_are(1) ? Fill::White : Fill::Other;
}

bool hides_what_is_below(const Object& image) {
  return !is_true(entry(image, "/ImageMask")) && entry(image, "/Mask").isNull() &&
         entry(image, "/SMask").isNull() && number_or(entry(image, "/SMaskInData"), 0) == 0;
}

class Interpreter {
 public:
  explicit Interpreter(const PageGeometry& geometry)
      : page_(geometry.visible), state_{.matrix = geometry.to_upright, .clip = page_} {}

  PageContent read(const Object& page) {
    std::string content;
    for (const Object& stream : items(entry(page, "/Contents"))) content += unpack(stream) + '\n';
    run(content, QPDFPageObjectHelper(page).getAttribute("/Resources", false));
    layer_.unmatched_saves = static_cast<int>(saved_.size());
    if (has_hidden_text_) found_.text_layer = layer_;
    return std::move(found_);
  }

 private:
  /// Each use counts towards the limit.
  const std::string& unpack(const Object& stream) {
    const auto [known, is_new] = unpacked_.try_emplace(stream.getObjGen());
    std::string& content = known->second;
    if (is_new) {
      if (!std::ranges::all_of(filters_of(stream), &Filter::is_general)) {
        throw_damaged_pdf("a content stream has an unknown filter");
      }
      content = StreamData(stream).decode(kMaxContentBytes);
    }
    content_bytes_ += std::max<uint64_t>(content.size(), kLeastStreamBytes);
    if (content_bytes_ > kMaxContentBytes) throw_over_limit("its content is more than 128 MiB");
    return content;
  }

  void run(const std::string& content, const Object& resources) {
    for_each_operation(content, [&](const Operation& operation) {
      const std::string& name = operation.name;
      if (name == "Do")
        return draw(entry(entry(resources, "/XObject"), operation.resource), resources);
      if (name == "gs") return apply(entry(entry(resources, "/ExtGState"), operation.resource));
      if (name == "ID") return place_inline_image();
      if (is_one_of(name, {"Tj", "TJ", "'", "\""})) return show_text(operation);
      follow_state(operation);
      follow_path(operation);
    });
  }

  void follow_state(const Operation& operation) {
    const std::string& name = operation.name;
    const std::vector<double>& n = operation.numbers;
    if (name == "q") {
      if (saved_.size() == kMaxSavedStates) throw_over_limit("it saves over 4096 states at once");
      saved_.push_back(state_);
    } else if (name == "Q") {
      restore();
    } else if (name == "cm" && n.size() == 6) {
      state_.matrix.concat({n[0], n[1], n[2], n[3], n[4], n[5]});
    } else if (name == "Tr" && n.size() == 1) {
      state_.text_mode = static_cast<int>(std::clamp(n[0], 0.0, 7.0));
    } else if (is_one_of(name, {"g", "rg", "k", "cs", "sc", "scn"})) {
      state_.fill = fill_of(operation);
    } else if (name == "BDC" && operation.resource == "/OC") {
      state_.plain = false;
    }
  }

  void restore() {
    if (saved_.empty()) {
      if (depth_ == 0)
        layer_.unmatched_restores = std::min<int>(layer_.unmatched_restores + 1, kMaxSavedStates);
      return;
    }
    state_ = saved_.back();
    saved_.pop_back();
  }

  void apply(const Object& parameters) {
    const double alpha = number_or(entry(parameters, "/ca"), -1);
    if (alpha >= 0) state_.clear_fill = alpha == 0;
    const auto is_neutral = [&](const char* key) {
      Object value = entry(parameters, key);
      return value.isNull() || is_one_of(name_of(value), {"/None", "/Normal", "/Compatible",
                                                          "/Identity", "/Default"});
    };
    if ((alpha >= 0 && alpha < 1) || !is_neutral("/SMask") || !is_neutral("/BM") ||
        !is_neutral("/TR") || !is_neutral("/TR2")) {
      state_.plain = false;
    }
  }

  void follow_path(const Operation& operation) {
    const std::string& name = operation.name;
    const std::vector<double>& n = operation.numbers;
    if (is_one_of(name, {"re", "l", "c", "v", "y"})) {
      rectangle_.reset();
      if (!std::exchange(has_path_, true) && name == "re" && n.size() == 4) {
        rectangle_ = Box(n[0], n[1], n[0] + n[2], n[1] + n[3]);
      }
    } else if (name == "W" || name == "W*") {
      clip_to(rectangle_);
    } else if (name == "sh") {
      found_.has_drawing = true;
    } else if (is_one_of(name, {"n", "f", "F", "f*", "S", "s", "B", "B*", "b", "b*"})) {
      // Many scanners paint the page white before they place its image.
      const bool is_background =
          is_one_of(name, {"f", "F", "f*"}) && state_.fill == Fill::White && found_.images.empty();
      if (has_path_ && name != "n" && !is_background) found_.has_drawing = true;
      has_path_ = false;
      rectangle_.reset();
    }
  }

  void clip_to(const std::optional<Box>& box) {
    if (!box || !keeps_axes(state_.matrix)) {
      state_.plain = false;
      return;
    }
    state_.clip = intersection(state_.clip, state_.matrix.transformRectangle(*box));
  }

  void show_text(const Operation& operation) {
    constexpr int kFilled = 0;
    constexpr int kInvisible = 3;
    if (!operation.has_text) return;
    const bool hidden =
        state_.text_mode == kInvisible || (state_.text_mode == kFilled && state_.clear_fill);
    (hidden ? has_hidden_text_ : found_.has_visible_text) = true;
    // The modes above that clip later painting to the letters.
    if (state_.text_mode > kInvisible) state_.plain = false;
  }

  void draw(Object object, const Object& resources) {
    if (!object.isStream()) throw_damaged_pdf("an image or a form is missing");
    const std::string subtype = name_of(entry(object, "/Subtype"));
    if (subtype == "/Image") place_image(object);
    if (subtype == "/Form") run_form(object, resources);
  }

  void place_inline_image() {
    layer_.has_inline_images = true;
    place_image(Object::newNull());
  }

  void place_image(Object image) {
    const Box box = placed_box(state_.matrix);
    const bool unaltered =
        state_.plain && keeps_axes(state_.matrix) && entry(image, "/OC").isNull();
    if (unaltered && image.isStream() && hides_what_is_below(image) &&
        nearly_contains(intersection(box, state_.clip), page_)) {
      has_hidden_text_ = has_hidden_text_ || found_.has_visible_text;
      found_ = {};
    }
    if (found_.images.size() == kMaxImages) throw_over_limit("it has more than 100,000 images");
    found_.images.push_back({image, state_.matrix, unaltered && nearly_contains(state_.clip, box),
                             state_.fill == Fill::Black});
  }

  void run_form(const Object& form, const Object& outer_resources) {
    if (++depth_ > kMaxFormDepth) throw_over_limit("its forms are nested more than 32 deep");
    const GraphicsState outer_state = state_;
    std::vector<GraphicsState> outer_saved = std::exchange(saved_, {});
    if (Object matrix = entry(form, "/Matrix"); matrix.isMatrix()) {
      state_.matrix.concat(matrix.getArrayAsMatrix());
    }
    clip_to(box_from(entry(form, "/BBox")));
    if (!entry(form, "/OC").isNull()) state_.plain = false;
    Object resources = entry(form, "/Resources");
    run(unpack(form), resources.isDictionary() ? resources : outer_resources);
    saved_ = std::move(outer_saved);
    state_ = outer_state;
    --depth_;
  }

  Box page_;
  GraphicsState state_;
  std::vector<GraphicsState> saved_;
  bool has_path_ = false;
  std::optional<Box> rectangle_;  // Set while the path is just this.
  int depth_ = 0;
  std::map<QPDFObjGen, std::string> unpacked_;
  uint64_t content_bytes_ = 0;
  bool has_hidden_text_ = false;
  TextLayer layer_;
  PageContent found_;
};

}  // namespace

PageContent read_page_content(const Object& page, const PageGeometry& geometry) {
  return Interpreter(geometry).read(page);
}

}  // namespace framelane::document
