#pragma once

#include <string_view>

#include "modules/overlay/backend.h"

namespace framelane::overlay {

/// The one field of a histogram's one record: a float for each bin.
inline constexpr std::string_view kSharesField = "shares";

struct HistogramRequest {
  int bins = 0;
  std::string_view channel = "luma";  ///< One of the choices of Histogram's property.
  draw::Channel mask{};               ///< As in a Census.
};

/// The picture and the result are in the backend's memory.
Payload measure_histogram(const ImageView& picture, const HistogramRequest& request,
                          const Backend& backend, StepContext& context);

}  // namespace framelane::overlay
