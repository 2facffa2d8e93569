// The one header that a program needs in order to run pipelines.
#pragma once

#include "framelane/frame_port.h"
#include "framelane/graph.h"
#include "framelane/log.h"
#include "framelane/metrics.h"
#include "framelane/pipeline.h"
#include "framelane/version.h"
