#include "file_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

namespace framelane::bench {
namespace {

namespace fs = std::filesystem;

std::string file_name(int index) { return fmt::format("{:06}.jpg", index); }

}  // namespace

FileJob::FileJob(std::string jpeg, int count)
    : count_(count), jpeg_(std::move(jpeg)), scratch_(jpeg_.size() * (count / 2 + 2)) {
  fs::create_directory(folder() / "in");
  fs::path original;
  for (int index = 0; index < count; ++index) {
    const fs::path path = folder() / "in" / file_name(index);
    std::error_code no_link;
    fs::create_hard_link(original, path, no_link);
    if (no_link) {
      write_file(path, jpeg_);
      original = path;
    }
  }
}

void FileJob::clear_output() const {
  fs::remove_all(folder() / "out");
  fs::create_directory(folder() / "out");
}

double FileJob::worst_psnr(int count) const {
  std::set<size_t> seen;  // Equal files need decoding only once.
  double worst = 99;
  try {
    for (int index = 0; index < count; ++index) {
      const std::string bytes = read_file(folder() / "out" / file_name(index));
      if (!seen.insert(std::hash<std::string>{}(bytes)).second) continue;
      worst = std::min(worst, psnr(decode_jpeg(bytes), expected_));
    }
  } catch (const std::runtime_error&) {
    return 0;
  }
  return worst;
}

Check FileJob::check_output(const std::string& label) const {
  const double worst = worst_psnr(count_);
  return {fmt::format("{}: the worst of {} pictures has a PSNR of {:.1f} dB (at least {})", label,
                      count_, worst, kLeastPsnr),
          worst >= kLeastPsnr};
}

void FileJob::judge_peer(Row& peer, int count) const {
  if (peer.seconds.empty()) return;
  const double worst = worst_psnr(count);
  if (worst > 0) {
    peer.note += fmt::format("{}{:.1f} dB", peer.note.empty() ? "" : "; ", worst);
  } else {
    peer.seconds.clear();
    peer.note = "failed: its pictures are missing, damaged or of the wrong size";
  }
}

fs::path input_file(const std::string& input, const std::string& name) {
  fs::path path = fs::is_directory(input) ? fs::path(input) / name : fs::path(input);
  if (!fs::is_regular_file(path)) {
    throw std::runtime_error(fmt::format(
        "{} is not a file; give --input a file or a folder that holds {}", path.string(), name));
  }
  return path;
}

}  // namespace framelane::bench
