// Which outputs a connection carries, and to which inputs. As in ApraPipes, a frame's kind decides
// where the names of pins do not.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "plan/resolve.h"

namespace framelane::planner {

/// A connection between two modules that exist.
struct Link {
  const GraphConnection* connection = nullptr;
  size_t from = 0;
  size_t to = 0;
  std::vector<int> outputs;  ///< The producer's pins that it may carry; none for `id.input`.
  std::optional<int> input;  ///< The consumer's pin, if it is named.
};

class Router {
 public:
  Router(std::vector<Resolved>& modules, std::span<const Link> links);

  /// Sets the inputs of the module that all of `links` lead to. Its producers must have had their
  /// turn. Returns the links that found their pin taken.
  std::vector<const Link*> route(std::span<const Link> links);
  bool is_used(Port output) const { return uses_.contains(output); }

 private:
  std::vector<Port> outputs_of(const Link& link) const;
  std::vector<Port> forwarded_by(const Link& link) const;
  bool attach(const Link& link);
  bool attach_fitting(Node& node, std::span<const Port> offers, std::optional<int> only_pin = {});
  void feed(Node& node, size_t pin, Port port);
  /// Empty when a mistake hides them.
  KindSet kinds_of(Port port) const;

  std::vector<Resolved>& modules_;
  /// For each module, the ports whose frames reach it, also those that none of its pins takes.
  std::vector<std::vector<Port>> arriving_;
  std::vector<KindSet> input_kinds_;
  std::map<Port, int> uses_;
};

}  // namespace framelane::planner
