#pragma once

#include <memory>
#include <qpdf/QPDF.hh>
#include <qpdf/QPDFObjectHandle.hh>
#include <string>
#include <string_view>

namespace framelane::document {

using Object = QPDFObjectHandle;

[[noreturn]] void throw_damaged_pdf(std::string_view detail);
/// Throws the exception being handled as an Error, if it is one of qpdf's.
[[noreturn]] void rethrow_as_error();

/// Every use of qpdf goes through this, which makes its exceptions ours.
template <class Action>
auto with_qpdf(const Action& action) {
  try {
    return action();
  } catch (...) {
    rethrow_as_error();
  }
}

/// Makes no attempt at repair. Throws Error if the file is encrypted or damaged.
std::unique_ptr<QPDF> open_pdf(const std::string& path);
/// qpdf reads a damaged object as null, with a warning. This throws Error for any such warning
/// since the last call.
void check_undamaged(QPDF& pdf);

/// From a dictionary, or a stream's. Null if `object` is neither, or has no such key.
Object entry(Object object, const std::string& key);
/// The items of an array; none for null, and any other object alone.
std::vector<Object> items(Object object);
double number_or(Object object, double fallback);
bool is_true(Object object);
/// With its slash; empty if `object` is no name.
std::string name_of(Object object);

}  // namespace framelane::document
