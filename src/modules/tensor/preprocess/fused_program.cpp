#include "modules/tensor/preprocess/fused_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "embedded/elements.h"
#include "embedded/tensor_pass.h"
#include "embedded/tensor_store.h"
#include "embedded/tensor_view.h"
#include "embedded/window_fragment.h"
#include "modules/image/ops/fragments/window_fragment.h"

namespace framelane::tensor {
namespace {

Fragment bars_of(const Preparation& preparation, const Fitting& fitting) {
  const Extents size = extents_of(preparation.pass().input);
  kernel::PadWindow window{fitting.left, fitting.top, {}};
  for (int colour = 0; colour < size.channels; ++colour) {
    window.background.c[colour] = static_cast<float>(preparation.fill(colour)) / 255;
  }
  Fragment fragment{.kind = FragmentKind::Gather,
                    .source = embedded::window_fragment,
                    .type = "framelane::kernel::PadWindow",
                    .width = size.width,
                    .height = size.height};
  fragment.set_arguments(window);
  return fragment;
}

fuse::Store store_of(const Preparation& preparation) {
  const Pass& pass = preparation.pass();
  const kernel::StoreHeader header{view_of(pass.output), pass.origin, preparation.normalisation(),
                                   static_cast<int>(pass.recodings.size())};
  const size_t room = std::max<size_t>(pass.recodings.size(), 1);
  fuse::Store store{
      .sources = {embedded::elements, embedded::tensor_view, embedded::tensor_pass,
                  embedded::tensor_store},
      .type = fmt::format("framelane::kernel::TensorStore<{}>", room),
      .arguments = std::vector<uint8_t>(sizeof header + room * sizeof(kernel::Recoding))};
  std::memcpy(store.arguments.data(), &header, sizeof header);
  std::ranges::copy(std::as_bytes(std::span(pass.recodings)),
                    reinterpret_cast<std::byte*>(store.arguments.data() + sizeof header));
  return store;
}

}  // namespace

fuse::Program make_fused_program(const Preparation& preparation, const ImageFormat& picture,
                                 const Fitting& fitting) {
  // Whole pixels are filtered as they are loaded, so colour is converted once for each result.
  const ImageFormat resized = fitting.resize->output_format(picture);
  std::vector<Fragment> fragments = fitting.resize->fragments({picture, resized});
  const auto converter = preparation.converter();
  if (!converter->is_identity(resized)) {
    for (Fragment& fragment : converter->fragments({resized, converter->output_format(resized)})) {
      fragments.push_back(std::move(fragment));
    }
  }
  fragments.push_back(bars_of(preparation, fitting));
  return fuse::make_storing_program(picture, std::move(fragments), store_of(preparation));
}

}  // namespace framelane::tensor
