#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/image_operation.h"
#include "framelane/schema.h"

namespace framelane {

/// Image operations that one step runs in a row.
class ImageChain {
 public:
  /// An operation with the formats that it meets for one input.
  struct Link {
    const ImageOperation* operation = nullptr;
    ImageFormat input;
    ImageFormat output;
  };

  void append(std::string module_id, const ModuleSchema& schema, const Properties& properties);
  /// Rebuilds one module's operation from new properties. Links made before become invalid.
  void reconfigure(std::string_view module_id, const Properties& properties);
  /// The operations that change `input`, in order. Throws Error, naming the module that objects.
  std::vector<Link> specialise(const ImageFormat& input) const;

 private:
  struct Member {
    std::string module_id;
    const ModuleSchema* schema;
    std::shared_ptr<const ImageOperation> operation;
  };

  std::vector<Member> members_;
};

/// A step that runs `chain` on frames in host memory.
std::unique_ptr<Step> make_cpu_chain_step(ImageChain chain);

}  // namespace framelane
