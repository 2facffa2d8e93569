#pragma once

#include <vector>

#include "modules/scan/restore/gutter.h"
#include "modules/scan/restore/page_findings.h"
#include "modules/scan/restore/placement.h"
#include "modules/scan/restore/restore_options.h"

namespace framelane::scan {

struct RestoredPage {
  Rect source;    ///< The part of the scan that it came from.
  Payload image;  ///< Made by the PixelOps.
  Outline outline;
  std::vector<Rect> off_paper;  ///< Edges, and what lies beyond the gutter. They are painted over.
  PageFindings findings;
};

/// Takes one scan through PageClean's stages.
class Restorer {
 public:
  Restorer(PixelOps& ops, const RestoreOptions& options, Resolution resolution, bool is_bilevel)
      : ops_(ops), options_(options), resolution_(resolution), is_bilevel_(is_bilevel) {}

  /// One page, or two if it is split. `scan` is only read.
  std::vector<RestoredPage> restore(const Raster& scan) const;

 private:
  Paper paper_of(const Raster& pixels) const;
  Payload copy_of(const Raster& pixels) const;
  int64_t count_ink(const Raster& pixels, int limit) const;
  EdgeLevels edge_levels(const Paper& paper) const;

  void remove_edges(RestoredPage& page, const Paper& paper) const;
  RestoredPage cut_half(const RestoredPage& spread, const Paper& paper, Gutter gutter,
                        PageSide side) const;
  void paint_off_paper(const RestoredPage& page, Color color) const;
  Paper flatten(const RestoredPage& page, const Paper& paper) const;
  void finish(RestoredPage& page) const;
  double skew_to_undo(RestoredPage& page, const Paper& paper, const Marks& faint) const;
  void place(RestoredPage& page, const Paper& paper, const Placement& placement) const;
  void binarize(RestoredPage& page, const Paper& paper) const;
  void judge_ink_loss(PageFindings& findings, int64_t ink_left) const;

  PixelOps& ops_;
  const RestoreOptions& options_;
  Resolution resolution_;
  bool is_bilevel_;
};

}  // namespace framelane::scan
