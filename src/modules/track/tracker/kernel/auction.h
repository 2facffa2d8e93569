// The pairing of greatest total benefit, in which anyone on either side may stay single.
//
// Everyone has a value: a bidder's profit, or an object's price. In a round, all who are single and
// still have a value bid at once, against the last round's values. Only the highest bid for a
// partner counts, and of equal ones the earliest bidder's, so timing decides nothing. Whoever can
// gain nothing drops to a value of zero, and stays single.
//
// A bid raises a price by at least `step`, and leaves each pair within `step` of its best choice.
// Benefits are multiplied by more than the number of pairs, so a step of 1 is exact.
#ifndef FRAMELANE_TRACK_KERNEL_AUCTION_H
#define FRAMELANE_TRACK_KERNEL_AUCTION_H

#include "modules/track/tracker/kernel/block.h"

namespace framelane::track {

constexpr int kSingle = -1;
/// With these two, values fit in an int.
constexpr int kMostBenefit = 65535;
constexpr int kMostPairs = 32767;

/// The auction's state for a member of either side. It needs no initial content.
struct Party {
  unsigned long long best_offer;  ///< The value that it is offered, ranked with the bidder.
  int partner;                    ///< The result: a place on the other side, or kSingle.
  int value;
  int wanted;  ///< Whom it bids for in this round, or kSingle.
  int value_if_won;
};

struct Side {
  Party* parties;
  int count;

  FL_FN Party& operator[](int place) const { return parties[place]; }
};

namespace auction {

/// Most problems settle in a few rounds at a step of 1. More show a price war among near ties.
constexpr int kPatientRounds = 12;
constexpr int kNoRoundLimit = 0x7fffffff;
constexpr int kStepDivisor = 8;

/// Orders by a value that is not negative, and then puts the earliest place first.
FL_FN unsigned long long ranked(int value, int place) {
  return static_cast<unsigned long long>(value) << 32 | ~static_cast<unsigned>(place);
}
FL_FN int value_of(unsigned long long rank) { return static_cast<int>(rank >> 32); }
FL_FN int place_of(unsigned long long rank) {
  return static_cast<int>(~static_cast<unsigned>(rank));
}

/// The two greatest gains that are open to a bidder, and the object of the first.
struct Choice {
  int best;
  int second;
  int wanted;
};

template <class Team, class Benefit>
FL_FN Choice choose(const Team& team, int bidder, Side objects, const Benefit& benefit) {
  // Each starts at a place of its own, so that among equals they do not all want the first.
  const int start = objects.count > 0 ? bidder % objects.count : 0;
  const auto object_at = [&](int place) {
    return place < objects.count ? place : place - objects.count;
  };
  int best = 0;
  int second = 0;
  int best_place = start;
  FL_ROLLED
  for (int place = start + team.rank(); place < start + objects.count; place += team.size()) {
    const int gain = benefit(bidder, object_at(place)) - objects[object_at(place)].value;
    if (gain <= second) continue;
    second = gain > best ? best : gain;
    if (gain > best) {
      best = gain;
      best_place = place;
    }
  }
  const unsigned long long mine = ranked(best, best_place);
  const unsigned long long top = team.greatest(mine);
  return {value_of(top), team.greatest(mine == top ? second : best), object_at(place_of(top))};
}

template <class Block, class Team, class Benefit>
FL_FN bool make_bid(const Block& block, const Team& team, int bidder, Side bidders, Side objects,
                    const Benefit& benefit, int step) {
  Party& party = bidders[bidder];
  if (team.rank() == 0) party.wanted = kSingle;
  if (party.partner != kSingle || party.value == 0) return false;
  const auto [best, second, wanted] = choose(team, bidder, objects, benefit);
  if (team.rank() > 0) return false;
  if (best < step) {
    party.value = 0;
    return false;
  }
  party.wanted = wanted;
  party.value_if_won = second > step ? second - step : 0;
  block.raise_to(objects[wanted].best_offer,
                 ranked(objects[wanted].value + best - party.value_if_won, bidder));
  return true;
}

/// Returns whether it lost, or took the object from another: either way someone bids again.
FL_FN bool settle_bid(int bidder, Side bidders, Side objects) {
  Party& party = bidders[bidder];
  if (party.wanted == kSingle) return false;
  Party& object = objects[party.wanted];
  if (place_of(object.best_offer) != bidder) return true;
  const int outbid = object.partner;
  if (outbid != kSingle) bidders[outbid].partner = kSingle;
  object.partner = bidder;
  object.value = value_of(object.best_offer);
  party.partner = party.wanted;
  party.value = party.value_if_won;
  return outbid != kSingle;
}

/// Returns whether the bidding ended within `most_rounds`. Offers only rise, so those of earlier
/// rounds need no clearing.
template <class Block, class Benefit>
FL_FN bool run_rounds(const Block& block, Side bidders, Side objects, const Benefit& benefit,
                      int step, int most_rounds) {
  for (int round = 0; round < most_rounds; ++round) {
    const auto bid = [&](int bidder, const typename Block::Team& team) {
      return make_bid(block, team, bidder, bidders, objects, benefit, step);
    };
    const auto settle = [&](int bidder) { return settle_bid(bidder, bidders, objects); };
    if (!block.any_in_teams(bidders.count, bid) || !block.any(bidders.count, settle)) return true;
  }
  return false;
}

/// Makes everyone single, and all the rows bidders.
template <class Block>
FL_FN void open(const Block& block, Side rows, Side columns, bool keeps_prices) {
  block.each(rows.count + columns.count, [&](int place) {
    const bool is_row = place < rows.count;
    Party& party = is_row ? rows[place] : columns[place - rows.count];
    party.best_offer = 0;
    party.partner = kSingle;
    if (is_row || !keeps_prices) party.value = is_row ? 1 : 0;
  });
}

}  // namespace auction

/// Sets every party's `partner`. `benefit(row, column)` is at most kMostBenefit, and a pair whose
/// benefit is zero is never made; it must not be negative. The smaller side has at most kMostPairs.
template <class Block, class Benefit>
FL_FN void pair_off(const Block& block, Side rows, Side columns, const Benefit& benefit) {
  using namespace auction;
  const int scale = (rows.count < columns.count ? rows.count : columns.count) + 1;
  const auto forward = [&](int row, int column) { return benefit(row, column) * scale; };
  const auto backward = [&](int column, int row) { return forward(row, column); };
  open(block, rows, columns, false);
  if (run_rounds(block, rows, columns, forward, 1, kPatientRounds)) return;
  // Large steps find the prices roughly, and smaller ones refine them. A column may then be left
  // single at a price that nobody pays, so the columns bid in their turn.
  for (int step = kMostBenefit / kStepDivisor * scale; step > 0;) {
    open(block, rows, columns, true);
    run_rounds(block, rows, columns, forward, step, kNoRoundLimit);
    run_rounds(block, columns, rows, backward, step, kNoRoundLimit);
    step = step == 1 ? 0 : (step + kStepDivisor - 1) / kStepDivisor;
  }
}

}  // namespace framelane::track

#endif
