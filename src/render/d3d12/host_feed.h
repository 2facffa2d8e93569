#pragma once

#include "render/d3d12/frame_feed.h"
#include "render/plane_copier.h"

namespace framelane::render::d3d12 {

/// Host frames, through upload buffers that stay mapped. The arguments must outlive the feed.
std::unique_ptr<IFrameFeed> make_host_feed(Device& device, PlaneCopier& copier,
                                           RenderStatistics& statistics);

}  // namespace framelane::render::d3d12
