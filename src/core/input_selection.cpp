#include "framelane/input_selection.h"

namespace framelane {

void add_selection_facts(Facts& facts, SelectionFacts selection) {
  facts.selection = std::make_shared<const SelectionFacts>(std::move(selection));
}

Facts facts_with(SelectionFacts selection) {
  Facts facts;
  add_selection_facts(facts, std::move(selection));
  return facts;
}

std::shared_ptr<InputSelection> InputSelection::of(const StepSetup& setup, size_t count) {
  if (setup.selection) return setup.selection;
  auto all = std::make_shared<InputSelection>();
  if (count > 0) all->ranges_.emplace_back(0, count);
  return all;
}

size_t InputSelection::take() {
  const size_t position = ranges_.front().first++;
  if (ranges_.front().first == ranges_.front().second) ranges_.pop_front();
  taken_ += 1;
  return position;
}

void InputSelection::add(std::span<const size_t> positions) {
  for (const size_t position : positions) {
    if (ranges_.empty() || ranges_.back().second != position) {
      ranges_.emplace_back(position, position);
    }
    ranges_.back().second += 1;
  }
}

}  // namespace framelane
