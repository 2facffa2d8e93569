// Working a module's values out from its neighbours, before any frame moves.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "framelane/schema.h"
#include "framelane/tensor.h"

namespace framelane {

/// Where one of a module's values came from.
struct ValueOrigin {
  std::string name;
  Value value;
  std::string source;    ///< `property`, `default`, a fall-back's source, or what inferred it.
  std::string conflict;  ///< The different value that it overruled, and whose; usually empty.
};

/// What the plan settled for a module.
struct Contract {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  /// Facts for every module downstream, such as the size of a network's input.
  Properties notes;
  std::vector<ValueOrigin> origins;
};

/// The argument of ModuleSchema::derive. A value is what infer() says, else the user's property,
/// else a composite's fall-back, else what suggest() says or the schema's default.
class Derivation {
 public:
  struct Given {
    std::set<std::string> names;  ///< Of the properties that were set outright.
    Properties fallbacks;
    std::string fallback_source;
  };

  /// `properties` are complete, and have the fall-backs in them.
  Derivation(const ModuleSchema& schema, Properties properties, Given given);

  /// Overrules whatever was given, with a warning if that differs. `source` is as `the model`.
  void infer(const std::string& name, const Value& value, std::string source);
  /// For a property that has no value yet.
  void suggest(const std::string& name, const Value& value, std::string source);
  /// Throws Error E205 unless the property has a value by now.
  void require(const std::string& name) const;

  const Properties& properties() const { return properties_; }
  /// For every property that has a value, in the schema's order.
  std::vector<ValueOrigin> origins() const;

  /// The module's own, from its probe.
  Facts facts;
  /// Estimates of what arrives, such as the first picture's size.
  Facts arriving;
  /// The Facts::takes of the nearest module downstream that has any; empty if none has.
  std::vector<TensorSpec> wanted;
  /// Whether no other module that derives values stands between this one and that.
  bool is_wanted_next = false;
  /// Comes with the tensors that arrive, if those are known, and with upstream's notes. The
  /// module sets `outputs`, and may correct `inputs` and add notes.
  Contract contract;
  /// Warnings and notes, to which the module may add. The planner gives them their location.
  Diagnostics issues;

 private:
  const PropertySpec& spec_of(const std::string& name) const;
  std::string source_of(const std::string& name) const;

  const ModuleSchema& schema_;
  Properties properties_;
  const Given given_;
  std::map<std::string, std::string> sources_;
  std::map<std::string, std::string> conflicts_;
};

}  // namespace framelane
