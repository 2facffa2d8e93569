#include "modules/image/codecs/signatures.h"

#include <algorithm>
#include <array>

namespace framelane::codecs {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view pattern;  ///< A dot stands for any byte.
  FileType type;
};

constexpr FileType kTiff{"TIFF", "tiff", decode_tiff};
constexpr FileType kHeic{"HEIC", "heic", decode_heif};
constexpr FileType kAvif{"AVIF", "avif", decode_heif};
constexpr FileType kPbm{"PBM", "pbm", decode_pnm};
constexpr FileType kPgm{"PGM", "pgm", decode_pnm};
constexpr FileType kPpm{"PPM", "ppm", decode_pnm};

/// The first match wins.
constexpr auto kSignatures = std::to_array<Signature>({
    {"\xFF\xD8\xFF", {"JPEG", "jpeg", decode_jpeg}},
    {"\x89PNG", {"PNG", "png", decode_png}},
    {"RIFF....WEBP", {"WebP", "webp", decode_webp}},
    {"II*\0....CR\x02"sv, {"Canon raw"}},
    {"II*\0"sv, kTiff},
    {"MM\0*"sv, kTiff},
    {"II+\0"sv, kTiff},
    {"MM\0+"sv, kTiff},
    {"BM.............\0\0\0"sv, {"BMP", "bmp", decode_bmp}},
    {"P1", kPbm},
    {"P2", kPgm},
    {"P3", kPpm},
    {"P4", kPbm},
    {"P5", kPgm},
    {"P6", kPpm},
    {"....ftypavi", kAvif},
    {"....ftyphei", kHeic},
    {"....ftyphev", kHeic},
    {"....ftypmif1", {"HEIF (HEIC or AVIF)", "heic", decode_heif}},
    {"....ftypmsf1", {"HEIF (HEIC or AVIF)", "heic", decode_heif}},
    {"....ftypcrx ", {"Canon raw"}},
    {"....ftyp", {"MP4 or QuickTime video"}},
    {"\x1A\x45\xDF\xA3", {"Matroska or WebM video"}},
    {"GIF8", {"GIF"}},
    {"\xFF\x0A", {"JPEG XL"}},
    {"....JXL ", {"JPEG XL"}},
    {"....jP  ", {"JPEG 2000"}},
    {"\xFF\x4F\xFF\x51", {"JPEG 2000"}},
    {"II\xBC", {"JPEG XR"}},
    {"%PDF", {"PDF"}},
    {"%!PS", {"PostScript"}},
    {"8BPS", {"Photoshop"}},
    {"\x76\x2F\x31\x01", {"OpenEXR"}},
    {"#?RADIANCE", {"Radiance HDR"}},
    {"P7\n", {"PAM"}},
    {"PF\n", {"PFM"}},
    {"Pf\n", {"PFM"}},
    {"qoif", {"QOI"}},
    {"DDS ", {"DDS"}},
    {"\0\0\1\0"sv, {"ICO"}},
    {"<svg", {"SVG"}},
    {"<?xml", {"XML or SVG"}},
});

bool matches(Bytes file, std::string_view pattern) {
  return file.size() >= pattern.size() &&
         std::equal(pattern.begin(), pattern.end(), file.begin(), [](char wanted, uint8_t byte) {
           return wanted == '.' || static_cast<uint8_t>(wanted) == byte;
         });
}

}  // namespace

const FileType* identify(Bytes file) {
  for (const Signature& signature : kSignatures) {
    if (matches(file, signature.pattern)) return &signature.type;
  }
  return nullptr;
}

}  // namespace framelane::codecs
