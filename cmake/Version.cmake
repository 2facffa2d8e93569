# Sets FRAMELANE_VERSION from framelane/version.h.

set(header ${CMAKE_CURRENT_LIST_DIR}/../include/framelane/version.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(STRINGS ${header} numbers REGEX "^#define FRAMELANE_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM numbers REPLACE ".* " "")
list(JOIN numbers . FRAMELANE_VERSION)
