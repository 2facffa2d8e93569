#include "framelane/version.h"

namespace framelane {

std::string_view version() { return FRAMELANE_VERSION; }

}  // namespace framelane
