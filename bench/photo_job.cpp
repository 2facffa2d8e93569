#include "photo_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "landscape.h"

namespace framelane::bench {
namespace {

namespace fs = std::filesystem;

/// Makes a JPEG of about 700 kB, as a detailed 1080p photo is.
constexpr double kPhotoGrain = 37;

std::string file_name(int index) { return fmt::format("{:06}.jpg", index); }

std::string load_photo(const std::string& input) {
  if (input.empty()) return encode_jpeg(paint_landscape(0, kPhotoGrain));
  const fs::path path = fs::is_directory(input) ? fs::path(input) / "photo.jpg" : fs::path(input);
  if (!fs::is_regular_file(path)) {
    throw std::runtime_error(fmt::format(
        "{} is not a file; give --input a JPEG or a folder that holds photo.jpg", path.string()));
  }
  return read_file(path);
}

Picture expected_result(const std::string& photo) {
  try {
    const Picture input = decode_jpeg(photo);
    if (input.width % 2 != 0 || input.height % 2 != 0 || std::min(input.width, input.height) < 16) {
      throw std::runtime_error(fmt::format("it is {}x{}", input.width, input.height));
    }
    return decode_jpeg(encode_jpeg(halve_blur_adjust(input)));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "--input must be a JPEG whose sides are even and at least 16: {}", error.what()));
  }
}

}  // namespace

PhotoJob::PhotoJob(const std::string& input, int count)
    : count_(count),
      photo_(load_photo(input)),
      expected_(expected_result(photo_)),
      scratch_(photo_.size() * (count / 2 + 2)) {
  fs::create_directory(folder() / "in");
  fs::path original;
  for (int index = 0; index < count; ++index) {
    const fs::path path = folder() / "in" / file_name(index);
    std::error_code no_link;
    fs::create_hard_link(original, path, no_link);
    if (no_link) {
      write_file(path, photo_);
      original = path;
    }
  }
}

std::string PhotoJob::title() const {
  return fmt::format("{} JPEGs of {}x{} ({} kB) -> half size -> blur -> adjust -> JPEG", count_,
                     expected_.width * 2, expected_.height * 2, photo_.size() / 1000);
}

std::string PhotoJob::operations() const {
  return fmt::format("Resize width={} ! Blur size=5 ! Adjust contrast=1.2 brightness=9",
                     expected_.width);
}

void PhotoJob::clear_output() const {
  fs::remove_all(folder() / "out");
  fs::create_directory(folder() / "out");
}

double PhotoJob::worst_psnr(int count) const {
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

Check PhotoJob::check_output(const std::string& label) const {
  const double worst = worst_psnr(count_);
  return {fmt::format("{}: the worst of {} pictures has a PSNR of {:.1f} dB (at least {})", label,
                      count_, worst, kLeastPsnr),
          worst >= kLeastPsnr};
}

void PhotoJob::judge_peer(Row& peer, int count) const {
  if (peer.seconds.empty()) return;
  const double worst = worst_psnr(count);
  if (worst > 0) {
    peer.note += fmt::format("{}{:.1f} dB", peer.note.empty() ? "" : "; ", worst);
  } else {
    peer.seconds.clear();
    peer.note = "failed: its pictures are missing, damaged or of the wrong size";
  }
}

}  // namespace framelane::bench
