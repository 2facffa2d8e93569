// One scanned page on one thread, against unpaper. Both are timed as whole processes.
#include <fmt/format.h>

#include <sstream>

#include "contender.h"
#include "scanned_page.h"
#include "timing.h"
#include "workloads.h"

namespace framelane::bench {
namespace {

namespace fs = std::filesystem;

/// A binary PNM file's kind, size and pixels, less the unused bits that end a PBM's rows.
std::string significant_bytes(const fs::path& file) {
  std::istringstream text(read_file(file));
  std::string kind;
  size_t width = 0;
  size_t height = 0;
  text >> kind >> width >> height;
  std::string bytes = text.str();
  const size_t row_bytes = (width + 7) / 8;
  if (kind != "P4" || bytes.size() < row_bytes * height) return bytes;
  for (size_t row = 0; row < height; ++row) {
    char& last = bytes[bytes.size() - 1 - row * row_bytes];
    last = static_cast<char>(last & 0xFF << (row_bytes * 8 - width));
  }
  return bytes;
}

/// A JPEG is passed over: unpaper decodes it to other pixels, or not at all.
fs::path choose_page(const Options& options, const fs::path& folder) {
  fs::path given = options.input;
  if (fs::is_directory(given)) given /= "imgsrc001.png";
  if (fs::is_regular_file(given) && !read_file(given).starts_with("\xFF\xD8")) {
    return fs::absolute(given);
  }
  write_file(folder / "generated.pbm", encode_pbm(paint_scanned_page()));
  return folder / "generated.pbm";
}

/// `result` has its name and targets.
Result compare_with_unpaper(Result result, const CommandLine& arguments, const Options& options) {
  const ScratchFolder scratch(uintmax_t{256} << 20);
  const fs::path page = choose_page(options, scratch.path());
  result.title = fmt::format("{} with {}, whole process", page.filename().string(), result.title);
  result.hardware = describe_hardware({.threads = 1});
  const auto contender = [&](Row row, CommandLine command, const std::string& output) {
    command.insert(command.end(), arguments.begin(), arguments.end());
    command.insert(command.end(), {page.string(), output});
    return Contender{std::move(row), {command}};
  };

  Contender ours =
      contender({"framelane"}, {framelane_program(), "unpaper", "--device", "cpu", "--jobs", "1"},
                "ours.pnm");
  Contender peer = contender({"unpaper", RowKind::Peer}, {"unpaper"}, "theirs.pnm");
  for (int run = 0; run < options.repeats; ++run) {
    for (const char* output : {"ours.pnm", "theirs.pnm"}) fs::remove(scratch.path() / output);
    ours.run_once(scratch.path(), 1);
    if (options.peers) peer.run_once(scratch.path(), 1);
  }
  result.rows.push_back(ours.row);
  if (options.peers) result.rows.push_back(peer.row);
  result.figures.push_back({"one page", median(ours.row.seconds) * 1e3, "ms"});
  if (!peer.row.seconds.empty()) {
    result.checks.push_back(
        {"no pixel differs from unpaper's", significant_bytes(scratch.path() / "ours.pnm") ==
                                                significant_bytes(scratch.path() / "theirs.pnm")});
  }
  return result;
}

}  // namespace

Result run_scan_with_defaults(const Options& options) {
  return compare_with_unpaper(
      {.workload = "scan-cpu", .title = "the default options", .must = 15, .aim = 40}, {}, options);
}

Result run_scan_as_ocrmypdf(const Options& options) {
  return compare_with_unpaper(
      {.workload = "scan-cpu", .title = "OCRmyPDF's arguments", .must = 10, .aim = 20},
      {"-v", "--dpi", "300.0", "--layout", "none", "--mask-scan-size", "100", "--no-border-align",
       "--no-mask-center", "--no-grayfilter", "--no-blackfilter", "--no-deskew"},
      options);
}

}  // namespace framelane::bench
