// What a plan settled for each stage: its tensors, scales and values, and where those came from.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/derivation.h"
#include "framelane/manifest_accessor.h"

namespace framelane {

struct Plan;

/// One module as the user wrote it. A composite has its first part's inputs and its last part's
/// outputs.
struct ManifestStage {
  std::string element_name;  ///< The module's id.
  std::string stage_id;      ///< Its `stage-id`, or else its id.
  std::string type;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::vector<ValueOrigin> trace;  ///< A part's values are named `PART.PROPERTY`.
};

/// Immutable, and so thread-safe.
class Manifest {
 public:
  /// Of the JSON. Rises when a key changes its meaning or goes.
  static constexpr int kVersion = 1;

  explicit Manifest(std::vector<ManifestStage> stages);
  Manifest(const Manifest&) = delete;
  Manifest& operator=(const Manifest&) = delete;

  /// Producers come before their consumers.
  const std::vector<ManifestStage>& stages() const { return stages_; }
  /// By element name or, failing that, by stage id. Null if there is no such stage.
  const ManifestStage* find(std::string_view name) const;

  const std::string& json() const { return json_; }
  /// Valid as long as the manifest is.
  const FramelaneManifestAccessor* accessor() const { return &accessor_; }

 private:
  /// What the accessor lends out for one stage.
  struct Texts {
    std::string json;
    std::vector<std::string> values;  ///< In the order of the trace.
  };
  struct Access;

  std::vector<ManifestStage> stages_;
  std::vector<Texts> texts_;
  std::string json_;
  FramelaneManifestAccessor accessor_;
};

/// Has a stage for each module with tensors or derived values. Never null.
std::shared_ptr<const Manifest> make_manifest(const Plan& plan);

}  // namespace framelane
