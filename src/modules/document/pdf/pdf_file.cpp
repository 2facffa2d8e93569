#include "modules/document/pdf/pdf_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <qpdf/QPDFSystemError.hh>

#include "framelane/diagnostic.h"
#include "modules/io/posix_file.h"
#include "modules/io/read_steps.h"

namespace framelane::document {
namespace {

[[noreturn]] void throw_encrypted() {
  throw Error("E640", "the PDF file is encrypted; expected one that is not",
              "Make a plain copy first: qpdf --decrypt [--password=PASSWORD] IN.pdf PLAIN.pdf");
}

/// Slips of common writers that lose nothing, and requests for an object of the wrong type.
bool is_harmless(const QPDFExc& warning) {
  static constexpr std::array kSlips{"object has offset 0",    "reported number of objects",
                                     "duplicated key",         "overriding",
                                     "appears more than once", "expected endobj",
                                     "stream keyword",         "converting to indirect"};
  const std::string& detail = warning.getMessageDetail();
  return warning.getErrorCode() == qpdf_e_object ||
         std::ranges::any_of(
             kSlips, [&](const char* slip) { return detail.find(slip) != std::string::npos; });
}

}  // namespace

void throw_damaged_pdf(std::string_view detail) {
  throw Error("E641", fmt::format("the PDF file is damaged or truncated: {}", detail),
              "Copy or export it again, or try a repair: qpdf IN.pdf REPAIRED.pdf");
}

void rethrow_as_error() {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const QPDFExc& error) {
    // What qpdf does not support is a scheme of encryption.
    const qpdf_error_code_e code = error.getErrorCode();
    if (code == qpdf_e_password || code == qpdf_e_unsupported) throw_encrypted();
    throw_damaged_pdf(error.getMessageDetail());
  } catch (const QPDFSystemError& error) {
    io::throw_unreadable(error_text(error.getErrno()));
  } catch (const std::runtime_error& error) {
    throw_damaged_pdf(error.what());
  }
}

std::unique_ptr<QPDF> open_pdf(const std::string& path) {
  auto pdf = std::make_unique<QPDF>();
  pdf->setSuppressWarnings(true);
  pdf->setAttemptRecovery(false);
  with_qpdf([&] { pdf->processFile(path.c_str()); });
  if (pdf->isEncrypted()) throw_encrypted();
  const bool has_pages = with_qpdf([&] { return !pdf->getAllPages().empty(); });
  check_undamaged(*pdf);
  if (!has_pages) throw_damaged_pdf("it has no pages");
  return pdf;
}

void check_undamaged(QPDF& pdf) {
  for (const QPDFExc& warning : pdf.getWarnings()) {
    if (!is_harmless(warning)) throw_damaged_pdf(warning.getMessageDetail());
  }
}

Object entry(Object object, const std::string& key) {
  if (object.isStream()) object = object.getDict();
  return object.isDictionary() ? object.getKey(key) : Object::newNull();
}

std::vector<Object> items(Object object) {
  if (object.isArray()) return object.getArrayAsVector();
  return object.isNull() ? std::vector<Object>() : std::vector{object};
}

double number_or(Object object, double fallback) {
  return object.isNumber() ? object.getNumericValue() : fallback;
}

bool is_true(Object object) { return object.isBool() && object.getBoolValue(); }

std::string name_of(Object object) { return object.isName() ? object.getName() : std::string(); }

}  // namespace framelane::document
