#include "modules/document/pdf/page_moves.h"

#include <algorithm>

namespace framelane::document {
namespace {

/// `points` is x, y, x, y and so on.
Object moved_points(const Object& points, const Matrix& matrix) {
  const std::vector<Object> numbers = items(points);
  Object moved = Object::newArray();
  for (size_t i = 0; i + 1 < numbers.size(); i += 2) {
    double x = 0;
    double y = 0;
    matrix.transform(number_or(numbers[i], 0), number_or(numbers[i + 1], 0), x, y);
    moved.appendItem(Object::newReal(x));
    moved.appendItem(Object::newReal(y));
  }
  return moved;
}

void shift_annotation(Object annotation, const Matrix& matrix) {
  if (const auto box = box_from(entry(annotation, "/Rect"))) {
    annotation.replaceKey("/Rect", Object::newFromRectangle(matrix.transformRectangle(*box)));
  }
  for (const char* key : {"/QuadPoints", "/Vertices", "/L", "/CL"}) {
    Object points = entry(annotation, key);
    if (points.isArray()) annotation.replaceKey(key, moved_points(points, matrix));
  }
  if (Object strokes = entry(annotation, "/InkList"); strokes.isArray()) {
    Object moved = Object::newArray();
    for (const Object& stroke : items(strokes)) moved.appendItem(moved_points(stroke, matrix));
    annotation.replaceKey("/InkList", moved);
  }
}

Object host_of(const Object& annotation, const PageMove& move) {
  // A note's window belongs on the page of the note.
  const bool is_popup = name_of(entry(annotation, "/Subtype")) == "/Popup";
  const Box box = box_from(entry(is_popup ? entry(annotation, "/Parent") : annotation, "/Rect"))
                      .value_or(Box());
  return move.host_at((box.llx + box.urx) / 2, (box.lly + box.ury) / 2);
}

/// What each number after a destination's kind is: an x or a y.
std::string_view axes_of(const std::string& kind) {
  if (kind == "/XYZ") return "xy";
  if (kind == "/FitR") return "xyxy";
  if (kind == "/FitH" || kind == "/FitBH") return "y";
  return kind == "/FitV" || kind == "/FitBV" ? "x" : "";
}

void redirect_destination(Object destination, const PageMove& move) {
  std::vector<Object> parts = items(destination);
  const bool is_shift = move.to_host && move.to_host->a > 0 && move.to_host->d > 0;
  if (!is_shift) return destination.setArrayFromVector({move.hosts[0], Object::newName("/Fit")});

  // A coordinate that is left open counts as that of the first host.
  const Matrix from_upright(move.to_upright.a, move.to_upright.c, move.to_upright.b,
                            move.to_upright.d, 0, 0);
  double x = 0;
  double y = 0;
  from_upright.transform(move.area.llx, move.area.ury, x, y);
  const std::string_view axes = axes_of(name_of(parts[1]));
  for (size_t i = 0; i < axes.size() && i + 2 < parts.size(); ++i) {
    Object& number = parts[i + 2];
    if (!number.isNumber()) continue;
    const double value = number.getNumericValue();
    if (i < 2) (axes[i] == 'x' ? x : y) = value;
    number = Object::newReal(value + (axes[i] == 'x' ? move.to_host->e : move.to_host->f));
  }
  parts[0] = move.host_at(x, y);
  destination.setArrayFromVector(parts);
}

class Redirector {
 public:
  explicit Redirector(const PageMoves& moves) : moves_(moves) {}

  /// Visits `object` and the direct objects in it.
  void visit(Object object) const {
    if (object.isStream()) object = object.getDict();
    if (object.isDictionary()) {
      for (const auto& [key, value] : object.getDictAsMap()) {
        if (const auto host = replacement(value)) object.replaceKey(key, *host);
      }
    } else if (object.isArray()) {
      visit_array(object);
    }
  }

 private:
  void visit_array(Object array) const {
    std::vector<Object> parts = items(array);
    if (parts.size() >= 2 && move_of(parts[0]) != nullptr && parts[1].isName()) {
      return redirect_destination(array, *move_of(parts[0]));
    }
    for (size_t i = 0; i < parts.size(); ++i) {
      if (const auto host = replacement(parts[i])) array.setArrayItem(static_cast<int>(i), *host);
    }
  }

  std::optional<Object> replacement(const Object& value) const {
    if (!value.isIndirect()) visit(value);
    const PageMove* move = move_of(value);
    return move != nullptr ? std::optional(move->hosts[0]) : std::nullopt;
  }

  const PageMove* move_of(const Object& object) const {
    const auto found = moves_.find(object.getObjGen());
    return found != moves_.end() ? &found->second : nullptr;
  }

  const PageMoves& moves_;
};

}  // namespace

Object PageMove::host_at(double x, double y) const {
  double across = 0;
  double up = 0;
  to_upright.transform(x, y, across, up);
  const auto count = static_cast<double>(hosts.size());
  const double slice = (across - area.llx) / width_of(area) * count;
  return hosts[slice > 0 ? static_cast<size_t>(std::min(slice, count - 1)) : 0];
}

void move_annotations(Object page, const PageMove& move) {
  std::vector<Object> annotations = items(entry(page, "/Annots"));
  page.removeKey("/Annots");
  if (!move.to_host) return;
  std::map<QPDFObjGen, std::vector<Object>> by_host;
  for (Object& annotation : annotations) {
    if (!annotation.isDictionary()) continue;
    const Object host = host_of(annotation, move);
    if (*move.to_host != Matrix()) shift_annotation(annotation, *move.to_host);
    annotation.replaceKey("/P", host);
    by_host[host.getObjGen()].push_back(annotation);
  }
  for (Object host : move.hosts) {
    std::vector<Object> all = items(entry(host, "/Annots"));
    const std::vector<Object>& added = by_host[host.getObjGen()];
    all.insert(all.end(), added.begin(), added.end());
    if (!all.empty()) host.replaceKey("/Annots", Object::newArray(all));
  }
}

void redirect_references(QPDF& pdf, const PageMoves& moves) {
  const Redirector redirector(moves);
  for (const Object& object : pdf.getAllObjects()) redirector.visit(object);
}

}  // namespace framelane::document
