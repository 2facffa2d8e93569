// Steps with random habits, and what each must send, worked out with no engine.
#pragma once

#include "rig.h"

namespace framelane::testing {

/// A frame or a gap.
struct Token {
  uint32_t stream = 0;
  uint64_t index = 0;
  uint64_t value = 0;
  bool is_gap = false;

  auto operator<=>(const Token&) const = default;
};

using Tokens = std::vector<Token>;

inline void PrintTo(const Token& token, std::ostream* out) {
  *out << token.stream << ':' << token.index << '='
       << (token.is_gap ? "gap" : std::to_string(token.value % 1000));
}

/// What a step does. A rate of N picks about one frame in N; zero picks none.
struct Habits {
  StepTraits traits;
  uint64_t salt = 0;
  int inputs = 1;
  int outputs = 1;
  bool routes = false;  ///< Sends a frame from one output, not from all.
  int copies = 1;
  size_t delay = 0;          ///< Frames of each stream that it holds back, until it finishes.
  bool accumulates = false;  ///< Each result depends on the stream's earlier frames.
  bool resumes = false;      ///< Does its work in a continuation.
  int fail_rate = 0;
  int drop_rate = 0;
  int refuse_rate = 0;
};

/// For either device. A Merge gives each input's streams new ids, so that they stay apart.
Script script_with(const Habits& habits);

struct Expected {
  std::vector<Tokens> outputs;
  uint64_t failures = 0;
};

/// For a Merge, as if the inputs came one after the other.
Expected expected_of(const Habits& habits, const std::vector<Tokens>& inputs);

}  // namespace framelane::testing
