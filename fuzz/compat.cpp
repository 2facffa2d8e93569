// What SiMa's, unpaper's and ApraPipes' users bring.

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "compat/aprapipes/index_pattern.h"
#include "compat/sima/config.h"
#include "compat/sima/stage.h"
#include "compat/unpaper/name_pattern.h"
#include "compat/unpaper/options.h"
#include "fuzz/check.h"
#include "fuzz/linked_modules.h"
#include "modules/scan/sheet/settings.h"

namespace framelane::fuzz {
namespace {

void check_parts(const std::vector<CompositePart>& parts) {
  for (const CompositePart& part : parts) {
    require(!part.type.empty() && !part.name.empty() && !contains(part.name, "."),
            "a part has a type, and a name that can be an id");
  }
}

/// It is read as each kind of stage.
bool check_sima_config(std::string_view text) {
  const JsonDocument config(text, "config.json");
  succeeds([&] { sima::cvu_kind_of(config); });
  Diagnostics warnings;
  const auto loads = [&](const sima::StageKind& kind) {
    const sima::StageRequest request{.kind = &kind,
                                     .config = &config,
                                     .find_model = [](const std::string&) { return "model.onnx"; }};
    return succeeds([&] { check_parts(load_stage(request, warnings)); });
  };
  const bool is_accepted = std::ranges::count_if(sima::stage_kinds(), loads) > 0;
  for (const Diagnostic& warning : warnings) check_diagnostic(warning);
  return is_accepted;
}

/// Members have form feeds between them, and their names on their first lines.
std::string write_archive(std::string_view members) {
  std::string path = temporary_file("pack.tar", "");
  const std::unique_ptr<archive, int (*)(archive*)> tar(archive_write_new(), archive_write_free);
  archive_write_set_format_gnutar(tar.get());
  require(archive_write_open_filename(tar.get(), path.c_str()) == ARCHIVE_OK, "a file opens");
  while (!members.empty()) {
    std::string_view content = take_field(members, "\f");
    const std::string name(take_field(content));
    // Each different model stays in memory until the process ends.
    if (!name.ends_with(".json")) content = "model";
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.empty() || name[0] == '\0' ? "." : name.c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), std::ssize(content));
    archive_write_header(tar.get(), entry.get());
    archive_write_data(tar.get(), content.data(), content.size());
  }
  return path;
}

bool check_sima_pack(std::string_view members) {
  if (contains(members, {"\0", 1})) return false;  // It would end a name early.
  const ModuleSchema& pack = linked_module("ModelPack");
  Properties values;
  values.set("path", write_archive(members));
  check_parts(pack.expand(values, pack.probe(values)));
  return true;
}

const ModuleSchema& clean_schema() {
  static const ModuleSchema kSchema{.name = "ScanClean", .properties = scan::clean_properties()};
  return kSchema;
}

/// A word on each line. The settings go on to ScanClean.
bool check_unpaper(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) words.emplace_back(take_field(text));
  const unpaper::Options options = unpaper::parse_command_line(words);
  for (const Diagnostic& warning : options.warnings) check_diagnostic(warning);
  require(options.input_pages >= 1 && options.input_pages <= 2 && options.output_pages >= 1 &&
              options.output_pages <= 2,
          "a sheet has one page or two");
  Properties given;
  for (const auto& [name, setting] : options.settings) {
    require(clean_schema().property(name) != nullptr, "a setting is one of ScanClean's");
    given.set(name, setting.value);
  }
  scan::read_settings(clean_schema().complete(given));
  return true;
}

/// A line of `NAME=VALUE` for each property.
bool check_scan_settings(std::string_view text) {
  const std::optional<Properties> properties = properties_in(text, "\n", clean_schema());
  if (properties) scan::read_settings(*properties);
  return properties.has_value();
}

bool check_name_patterns(std::string_view text) {
  Properties values;
  values.set(aprapipes::kPatternKey, "./" + std::string(text));
  const aprapipes::IndexPattern marks(values);
  require(marks.has_index() == (marks.path_for(1) != marks.path_for(2)),
          "question marks stand for the index");
  const auto conversion = unpaper::NamePattern::parse(text);
  require(!conversion || conversion->name_for(1) != conversion->name_for(2),
          "a conversion stands for the number");
  return conversion || marks.has_index();
}

bool check_raw_format(std::string_view text) {
  const ModuleSchema& reader = linked_module("FileReaderModule");
  Properties values;
  values.set("rawFormat", std::string(text));
  Pins pins = reader.pins;
  reader.configure(values, pins);
  require(pins.outputs[0].kinds == KindSet{FrameKind::Image}, "raw files are pictures");
  return true;
}

const CheckTable kCompatChecks{{"sima-config", check_sima_config},
                               {"sima-pack", check_sima_pack},
                               {"unpaper", check_unpaper},
                               {"scan-settings", check_scan_settings},
                               {"name-patterns", check_name_patterns},
                               {"raw-format", check_raw_format}};

}  // namespace
}  // namespace framelane::fuzz
