#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/device.h"
#include "framelane/diagnostic.h"
#include "framelane/properties.h"

namespace framelane {

/// A property as the user wrote it. The one-line form gives every value as text.
struct GraphProperty {
  std::string name;
  Value value;
  Location location;
};

struct GraphModule {
  std::string id;
  std::string type;
  std::optional<DeviceKind> device;  ///< Set when the user pinned the module.
  std::vector<GraphProperty> properties;
  Location location;
};

struct GraphConnection {
  std::string from;
  std::string from_pin;  ///< Empty for the first pin.
  std::string to;
  std::string to_pin;  ///< Empty for the first free pin.
  Location location;
  bool sieve = true;  ///< If false, the producer's input frames are forwarded too.
};

/// What a frame's failure does to the run.
enum class ErrorPolicy { SkipFrame, RestartModule, StopPipeline };

/// A pipeline file's `settings`.
struct GraphSettings {
  std::optional<size_t> queue_size;  ///< In frames. Unset leaves it to the engine.
  ErrorPolicy on_error = ErrorPolicy::SkipFrame;
};

/// What the user asked for. Types, properties and pins are checked when it is planned.
struct Graph {
  std::string name;
  std::vector<GraphModule> modules;
  std::vector<GraphConnection> connections;
  /// What reading it found. A graph with errors cannot be planned.
  Diagnostics diagnostics;
  GraphSettings settings;

  /// Applies `ID.PROPERTY=VALUE`, where the property may be `device`. Problems are added to
  /// `diagnostics`.
  void apply_override(std::string_view assignment);
};

/// Reads a JSON pipeline. `file` is for diagnostics. Never throws for bad input.
Graph parse_json_pipeline(std::string_view text, const std::string& file);
/// Reads the one-line form. Never throws for bad input.
Graph parse_line_pipeline(std::string_view line);
/// Reads a command-line argument: the name of a JSON file, or else a line.
Graph load_pipeline(const std::string& argument);

}  // namespace framelane
