// Keeping bookmarks, links and annotations with their pages when pages are split, joined or
// dropped.
#pragma once

#include <map>

#include "modules/document/pdf/geometry.h"

namespace framelane::document {

/// Where the content of an input page has gone.
struct PageMove {
  /// The pages that now hold it. Several are equal slices of `area`, from left to right.
  std::vector<Object> hosts;
  Box area;  ///< Upright.
  Matrix to_upright;
  /// From its coordinates to the hosts'. Unset if it was dropped, and the host only stands in.
  std::optional<Matrix> to_host;

  /// For a position in the input page's coordinates.
  Object host_at(double x, double y) const;
};

/// By input page.
using PageMoves = std::map<QPDFObjGen, PageMove>;

/// Hands the annotations of `page` to their hosts. Those of a dropped page go with it.
void move_annotations(Object page, const PageMove& move);

/// Points every destination in the file at its host, and likewise any other reference to a page
/// that is no longer in the page tree.
void redirect_references(QPDF& pdf, const PageMoves& moves);

}  // namespace framelane::document
