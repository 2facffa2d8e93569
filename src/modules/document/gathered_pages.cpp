#include "modules/document/gathered_pages.h"

#include <fmt/format.h>

#include <algorithm>

namespace framelane::document {

using Fate = GatheredPage::Fate;

std::string list_pages(std::span<const GatheredPage> pages,
                       const std::function<bool(const GatheredPage&)>& wanted) {
  constexpr size_t kNamed = 20;
  std::vector<size_t> numbers;
  for (size_t position = 0; position < pages.size(); ++position) {
    if (wanted(pages[position])) numbers.push_back(position + 1);
  }
  if (numbers.empty()) return {};
  const std::span named(numbers.data(), std::min(numbers.size(), kNamed));
  std::string text =
      fmt::format("page{} {}", numbers.size() > 1 ? "s" : "", fmt::join(named, ", "));
  if (numbers.size() > kNamed) text += fmt::format(" and {} more", numbers.size() - kNamed);
  return text;
}

size_t GatheredPages::position_for(const FrameData& frame) {
  const auto* origin = frame.find<PageOrigin>();
  const std::shared_ptr<const Document> document = origin != nullptr ? origin->document : nullptr;
  if (pages_.empty()) original_ = document;
  const bool is_pdf = document && document->kind() == DocumentKind::Pdf;
  if (document != original_ || (is_pdf && !origin->scan && !frame.info.opaque)) {
    add_gap();
    throw Error("E645", "the frame is no scanned page of the document that is being written",
                "Give each DocumentReader a DocumentWriter of its own.");
  }
  pages_.resize(document ? document->page_count() : pages_.size() + 1);
  return (document ? frame.find<DocumentPage>()->number : pages_.size()) - 1;
}

void GatheredPages::add(const FrameData& frame, Spool& spool) {
  const size_t position = position_for(frame);
  GatheredPage& page = pages_.at(position);
  if (frame.info.opaque && frame.payload.kind() == FrameKind::Empty) {
    page.fate = Fate::Opaque;
    return;
  }
  page.parts.push_back(spool.append(frame.payload.bytes()));
  page.fate = Fate::Replaced;
  if (!original_) return;
  page.scan = frame.find<PageOrigin>()->scan;
  if (frame.info.source && info_.source && frame.info.source->name != info_.source->name) {
    split_pages_.push_back(position);
  }
}

std::vector<GatheredPage> GatheredPages::take_pages() {
  if (!has_gaps_) return std::move(pages_);
  for (const size_t position : split_pages_) {
    if (pages_[position].parts.size() == 1) pages_[position] = {};  // Its other half is lost.
  }
  for (GatheredPage& page : pages_) {
    if (page.fate == Fate::Absent) page.fate = Fate::Failed;
  }
  return std::move(pages_);
}

}  // namespace framelane::document
