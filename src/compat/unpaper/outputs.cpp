#include "compat/unpaper/outputs.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.h"

namespace framelane::unpaper {
namespace {

std::string resolved(const std::string& path) {
  std::error_code error;
  const std::string canonical =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : canonical;
}

void check_usable(const std::string& name, bool overwrite) {
  std::error_code ignored;
  if (name.empty() || name.ends_with('/') || std::filesystem::is_directory(name, ignored)) {
    throw Error("E032", fmt::format("the output '{}' is no file name", name),
                "Name a file, or a pattern such as out/page%03d.png.");
  }
  if (!overwrite && std::filesystem::exists(name, ignored)) {
    throw Error("E034", fmt::format("output file '{}' already present", name),
                "Add --overwrite to replace it.");
  }
}

}  // namespace

std::string output_format(const std::string& name, const Options& options) {
  const std::string extension = options.output_format.empty()
                                    ? lower_case(std::filesystem::path(name).extension().string())
                                    : "." + options.output_format;
  if (extension == ".png") return "png";
  if (extension == ".tif" || extension == ".tiff") return "tiff";
  if (extension == ".jpg" || extension == ".jpeg") return "jpeg";
  return extension == ".pdf" ? "pdf" : "pnm";
}

Outputs::Outputs(const Options& options)
    : options_(options),
      counter_(
          options.start_output.value_or((options.start_sheet - 1) * options.output_pages + 1)) {}

bool Outputs::holds_pages(const std::string& name) const {
  const std::string format = output_format(name, options_);
  return format == "pdf" || format == "tiff";
}

void Outputs::take_from(std::span<const std::string>& names, bool many) {
  const std::string first = names.empty() ? "" : names.front();
  pattern_ = options_.patterns ? NamePattern::parse(first) : std::nullopt;
  const bool lacks_names = std::ssize(names) < options_.output_pages;
  gathers_ = !pattern_ && holds_pages(first) && (many || lacks_names);
  const size_t count = pattern_ || gathers_ ? 1 : options_.output_pages;
  if (names.size() < count) {
    throw Error("E032", "not enough output files given",
                fmt::format("Each sheet takes {} input and {} output names, or patterns such as "
                            "page%03d.pbm. A PDF or multi-page TIFF stands for all its inputs.",
                            options_.input_pages, options_.output_pages));
  }
  names_.assign(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(count));
  names = names.subspan(count);
  used_ = false;
}

void Outputs::begin_document() {
  if (!pattern_ || !holds_pages(pattern_->name_for(counter_))) return;
  names_ = {pattern_->name_for(counter_++)};
  gathers_ = true;
}

void Outputs::end_document() {
  if (pattern_) gathers_ = false;
}

std::vector<std::string> Outputs::next() {
  std::vector<std::string> names;
  for (int page = 0; page < options_.output_pages; ++page) {
    const std::string& name = names.emplace_back(
        gathers_ ? names_.front() : (pattern_ ? pattern_->name_for(counter_++) : names_[page]));
    check_usable(name, options_.overwrite);
  }
  return names;
}

void Outputs::use(const std::vector<std::string>& names) {
  if (options_.test_only) return;
  used_ = true;
  for (const std::string& name : names) written_.insert(resolved(name));
}

bool Outputs::include(const std::string& path) const { return written_.contains(resolved(path)); }

}  // namespace framelane::unpaper
