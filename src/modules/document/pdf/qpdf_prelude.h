// Comes before every source of this family, to settle how qpdf's headers compile.
#pragma once

#include <qpdf/DLL.h>

// Leaves qpdf's deprecated smart pointer out.
#define POINTERHOLDER_TRANSITION 4

// Under C++20, Clang rejects this version's JSON class, which holds a vector of itself. Nothing
// here uses it, and the other headers need only its name.
#if defined(__clang__) && QPDF_MAJOR_VERSION == 11 && QPDF_MINOR_VERSION == 3
#define JSON_HH
#include <qpdf/Types.h>
class JSON;
#endif
