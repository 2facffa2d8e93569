#include "modules/document/pdf/pdf_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <qpdf/QPDFPageLabelDocumentHelper.hh>
#include <set>

#include "modules/document/pdf/page_moves.h"
#include "modules/document/pdf/page_painting.h"
#include "modules/document/pdf/pdf_document.h"

namespace framelane::document {
namespace {

using Fate = GatheredPage::Fate;

/// Whether `image` is the scan's whole picture, at any scale, to within a pixel.
bool has_same_shape(const PageImage& image, const PdfScan& scan) {
  const double width = width_of(scan.area) * scan.dpi_x;
  const double height = height_of(scan.area) * scan.dpi_y;
  return std::abs(image.width * height - image.height * width) <= std::max(width, height);
}

/// JPEG rounds resolutions to whole numbers, and `metadata=strip` leaves them out.
double exact_dpi(double written, double scanned) {
  return written == 0 || std::abs(written - scanned) <= 0.5 ? scanned : written;
}

double center_x(const Box& box) { return (box.llx + box.urx) / 2; }
double center_y(const Box& box) { return (box.lly + box.ury) / 2; }

/// An output page with a new picture.
struct Sheet {
  Object page;
  Box area;  ///< Upright. New pages lie where their content lay, so annotations need not move.
  bool same_shape = false;
  bool is_join = false;  ///< Its right half is the next page.
};

/// For part `part` of the `count` that a scan became.
Sheet lay_out(const PageImage& image, const PdfScan& scan, double units_per_inch, size_t part,
              size_t count, bool next_is_absent) {
  if (has_same_shape(image, scan)) return {.area = scan.area, .same_shape = true};
  const double width = image.width / exact_dpi(image.dpi_x, scan.dpi_x) * units_per_inch;
  const double height = image.height / exact_dpi(image.dpi_y, scan.dpi_y) * units_per_inch;
  const double slice = width_of(scan.area) / count;
  constexpr double kNearlyTwice = 1.5;
  const bool is_join = next_is_absent && count == 1 &&
                       width / slice > kNearlyTwice * std::max(1.0, height / height_of(scan.area));
  const double left = scan.area.llx + slice * (part + 0.5) - width / (is_join ? 4 : 2);
  const double bottom = center_y(scan.area) - height / 2;
  return {.area = {left, bottom, left + width, bottom + height}, .is_join = is_join};
}

class Editor {
 public:
  Editor(QPDF& pdf, std::span<const GatheredPage> pages, SpooledImages& images)
      : pdf_(pdf), pages_(pages), images_(images) {}

  Diagnostics run() {
    pdf_.pushInheritedAttributesToPage();
    inputs_ = pdf_.getAllPages();
    for (size_t position = 0; position < pages_.size(); ++position) edit(position);
    for (const size_t position : absent_) remove(position);
    if (!moves_.empty()) {
      redirect_references(pdf_, moves_);
      renumber_labels();
    }
    return text_layer_warnings();
  }

 private:
  struct OutputPage {
    Object page;
    size_t position = 0;  ///< Of the input page.
  };

  void edit(size_t position) {
    if (pages_[position].fate == Fate::Replaced) return replace(position);
    if (pages_[position].fate == Fate::Absent) return absent_.push_back(position);
    drop_unused_resources(inputs_[position]);
    outputs_.push_back({inputs_[position], position});
  }

  void replace(size_t position) {
    const GatheredPage& gathered = pages_[position];
    const PdfScan& scan = *gathered.scan;
    const PageGeometry geometry(inputs_[position]);
    const size_t count = gathered.parts.size();
    const bool next_is_absent =
        position + 1 < pages_.size() && pages_[position + 1].fate == Fate::Absent;
    std::vector<Sheet> sheets;
    const std::vector<Object> hosts = make_hosts(position, count);
    for (size_t part = 0; part < count; ++part) {
      const PageImage image = images_.add(gathered.parts[part]);
      Sheet sheet = lay_out(image, scan, geometry.units_per_inch, part, count, next_is_absent);
      sheet.page = hosts[part];
      const bool keeps_text = count == 1 && sheet.same_shape;
      paint(sheet, image, geometry, keeps_text ? scan.text_layer : std::nullopt);
      if (scan.text_layer) (keeps_text ? kept_text_ : lost_text_).insert(&gathered);
      sheets.push_back(sheet);
    }
    if (count > 1) {
      const size_t slices = sheets[0].same_shape ? 1 : count;
      move(position,
           {{hosts.begin(), hosts.begin() + slices}, scan.area, geometry.to_upright, Matrix()});
    }
    // Two pages that were joined and split again have their old shape.
    if (next_is_absent && (sheets[0].is_join || (count == 2 && sheets[1].same_shape))) {
      join(position + 1, sheets.back(), geometry);
    }
  }

  /// The input page, and after it as many copies as it takes.
  std::vector<Object> make_hosts(size_t position, size_t count) {
    std::vector<Object> hosts{inputs_[position]};
    while (hosts.size() < count) {
      Object copy = pdf_.makeIndirectObject(inputs_[position].shallowCopy());
      for (const char* key : {"/Annots", "/B", "/StructParents"}) copy.removeKey(key);
      pdf_.addPageAt(copy, false, hosts.back());
      hosts.push_back(copy);
    }
    for (const Object& host : hosts) outputs_.push_back({host, position});
    return hosts;
  }

  static void paint(const Sheet& sheet, const PageImage& image, const PageGeometry& geometry,
                    const std::optional<TextLayer>& text_layer) {
    const Box& area = sheet.area;
    if (!sheet.same_shape) set_page_box(sheet.page, geometry.from_upright.transformRectangle(area));
    Matrix placement = geometry.from_upright;
    placement.concat({width_of(area), 0, 0, height_of(area), area.llx, area.lly});
    paint_page(sheet.page, image.stream, placement, text_layer);
  }

  void join(size_t position, const Sheet& sheet, const PageGeometry& host) {
    const PageGeometry own(inputs_[position]);
    const double middle = center_x(sheet.area) + (sheet.is_join ? width_of(sheet.area) / 4 : 0);
    Matrix to_host = host.from_upright;
    to_host.translate(middle - center_x(own.visible), center_y(sheet.area) - center_y(own.visible));
    to_host.concat(own.to_upright);
    move(position, {{sheet.page}, own.visible, own.to_upright, to_host});
    if (read_page_content(inputs_[position], own).text_layer) lost_text_.insert(&pages_[position]);
  }

  void move(size_t position, const PageMove& move) {
    move_annotations(inputs_[position], move);
    moves_.emplace(inputs_[position].getObjGen(), move);
  }

  /// What pointed at a dropped page points at the page before it, or else at the first.
  void remove(size_t position) {
    if (!moves_.contains(inputs_[position].getObjGen())) {
      const auto next = std::ranges::lower_bound(outputs_, position, {}, &OutputPage::position);
      move(position, {.hosts = {(next == outputs_.begin() ? next : next - 1)->page}});
    }
    pdf_.removePage(inputs_[position]);
  }

  /// Each page keeps the label of the input page that it came from.
  void renumber_labels() {
    QPDFPageLabelDocumentHelper labels(pdf_);
    if (!labels.hasPageLabels()) return;
    std::vector<Object> ranges;
    for (size_t index = 0; index < outputs_.size(); ++index) {
      const auto position = static_cast<long long>(outputs_[index].position);
      labels.getLabelsForPageRange(position, position, static_cast<long long>(index), ranges);
    }
    pdf_.getRoot().replaceKey("/PageLabels",
                              Object::newDictionary({{"/Nums", Object::newArray(ranges)}}));
  }

  Diagnostics text_layer_warnings() const {
    Diagnostics warnings;
    const auto warn = [&](const std::set<const GatheredPage*>& pages, const char* code,
                          std::string_view what) {
      if (pages.empty()) return;
      const auto is_listed = [&](const GatheredPage& page) { return pages.contains(&page); };
      warnings.push_back(
          {.severity = Severity::Warning,
           .code = code,
           .message = fmt::format("the hidden text of {} {}", list_pages(pages_, is_listed), what),
           .fix = "Run OCR on the result, such as ocrmypdf --redo-ocr."});
    };
    warn(kept_text_, "W641",
         "is kept where it was; it is out of place if the picture was moved or straightened");
    warn(lost_text_, "W642", "is removed, since the page has another shape now");
    return warnings;
  }

  QPDF& pdf_;
  std::span<const GatheredPage> pages_;
  SpooledImages& images_;
  std::vector<Object> inputs_;
  std::vector<OutputPage> outputs_;
  std::vector<size_t> absent_;
  PageMoves moves_;
  std::set<const GatheredPage*> kept_text_;
  std::set<const GatheredPage*> lost_text_;
};

}  // namespace

Diagnostics edit_pages(QPDF& pdf, std::span<const GatheredPage> pages, SpooledImages& images) {
  return Editor(pdf, pages, images).run();
}

}  // namespace framelane::document
