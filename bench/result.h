// What a workload measured, and how it is printed.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace framelane::bench {

enum class RowKind {
  Ours,     ///< The figure that is judged. One in each result.
  Variant,  ///< Framelane with other settings.
  Peer,     ///< The best of these sets the targets.
  Context,  ///< Another program, shown for scale only.
  Floor,    ///< The part of the work that nothing can avoid.
};

struct Row {
  std::string name;
  RowKind kind = RowKind::Ours;
  std::vector<double> seconds;  ///< For one item, from each timed run. Empty when not measured.
  std::string note;             ///< When not measured, why.
};

struct Figure {
  std::string name;
  double value = 0;
  std::string unit;
};

struct Check {
  std::string what;
  bool passed = false;
};

enum class Unit { ImagesPerSecond, MicrosecondsPerFrame, MicrosecondsPerStep };

struct Result {
  std::string workload;
  std::string title;
  std::string hardware;
  Unit unit = Unit::ImagesPerSecond;
  double must = 1;  ///< Times the speed of the best peer.
  double aim = 1;
  bool targets_are_absolute = false;  ///< `must` and `aim` are in `unit`, and need no peer.
  bool aim_counts_variants = false;   ///< The aim may be met by a variant that is faster.
  std::vector<Row> rows;
  std::vector<Figure> figures;
  std::vector<Check> checks;

  bool is_correct() const;
};

/// `values` is not empty.
double median(std::vector<double> values);

std::string to_text(const Result& result);
std::string to_json(const std::vector<Result>& results);

}  // namespace framelane::bench
