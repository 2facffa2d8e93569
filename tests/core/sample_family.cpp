#include "framelane/module.h"

namespace framelane {
namespace {

const Registration kSample([](Registry& registry) {
  registry.add({.name = "SampleDecode", .role = Role::Decoder, .handles = {"sample"}});
  registry.add({.name = "SampleFilter", .has_cuda = true});
});

}  // namespace
}  // namespace framelane
