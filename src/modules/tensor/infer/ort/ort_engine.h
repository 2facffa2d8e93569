#pragma once

#include "modules/tensor/infer/engine.h"

namespace framelane::infer {

/// On the host; or, given `stream`, on its device by the TensorRT or CUDA provider. A provider is
/// bound to one stream for life, so that is where the work goes, whatever run() is given. Throws
/// Error.
std::unique_ptr<Engine> make_ort_engine(const EngineSetup& setup, DeviceStream* stream = nullptr);

}  // namespace framelane::infer
