#include "framelane/version.h"

namespace framelane {

std::string_view version() { return FRAMELANE_VERSION_TEXT; }

int version_number() { return FRAMELANE_VERSION; }

}  // namespace framelane
