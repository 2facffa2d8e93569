#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "modules/document/document.h"
#include "modules/document/spool.h"

namespace framelane::document {

/// What became of one page of the input.
struct GatheredPage {
  enum class Fate {
    Replaced,  ///< By `parts`: one picture, or several if it was split.
    Opaque,    ///< It passed through.
    Failed,
    Absent,  ///< It was dropped, or joined to an earlier page.
  };

  Fate fate = Fate::Absent;
  std::vector<Extent> parts;  ///< Image files.
  std::shared_ptr<const PdfScan> scan;
};

/// Such as `page 3`, or `pages 1, 2, 5` and so on up to a few; empty if `wanted` holds for none.
std::string list_pages(std::span<const GatheredPage> pages,
                       const std::function<bool(const GatheredPage&)>& wanted);

/// The frames of one document, as they reach the writer.
class GatheredPages {
 public:
  explicit GatheredPages(FrameInfo info) : info_(std::move(info)) {}

  /// A frame with no PageOrigin is the next page. Throws Error for a frame of another document.
  void add(const FrameData& frame, Spool& spool);
  void add_gap() { has_gaps_ = true; }

  /// That of the BeginDocument event.
  const FrameInfo& info() const { return info_; }
  bool has_gaps() const { return has_gaps_; }
  /// Null unless the frames came from a file of several pages, or a PDF.
  const std::shared_ptr<const Document>& original() const { return original_; }
  /// One for each page of the input. A gap does not say which page it stands for, so after any
  /// gap every missing page counts as failed, and nothing is lost.
  std::vector<GatheredPage> take_pages();

 private:
  size_t position_for(const FrameData& frame);

  FrameInfo info_;
  std::shared_ptr<const Document> original_;
  std::vector<GatheredPage> pages_;
  std::vector<size_t> split_pages_;  // Those whose frames were given names of their own.
  bool has_gaps_ = false;
};

}  // namespace framelane::document
