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

void GatheredPages::add(const FrameData& frame, Spool& spool) {
  const auto* place = frame.find<DocumentPage>();
  const auto* origin = frame.find<PageOrigin>();
  const size_t position = origin != nullptr && place != nullptr ? place->number - 1 : pages_.size();
  if (origin != nullptr) {
    if (original_ && original_ != origin->document) {
      throw Error("E645", "the page belongs to another document than the pages before it",
                  "Give each DocumentReader a DocumentWriter of its own.");
    }
    original_ = origin->document;
  }
  pages_.resize(
      std::max<size_t>({pages_.size(), position + 1, original_ ? original_->page_count() : 0}));

  GatheredPage& page = pages_[position];
  if (frame.payload.kind() == FrameKind::Empty) {
    page.fate = Fate::Opaque;
    return;
  }
  page.fate = Fate::Replaced;
  page.parts.push_back(spool.append(frame.payload.bytes()));
  if (origin == nullptr) return;
  page.scan = origin->scan;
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
