#include "core/small_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "core/error_text.h"

namespace framelane {

std::string read_small_file(const std::string& path, size_t limit,
                            const std::function<Error(const std::string& reason)>& refusal) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) throw refusal(error.message());
  if (!std::filesystem::is_regular_file(status)) throw refusal("it is not a regular file");
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw refusal(error.message());
  if (size > limit) throw refusal(fmt::format("it is over the limit of {} MiB", limit >> 20));

  std::ifstream file(path, std::ios::binary);
  if (!file) throw refusal(error_text(errno));
  std::string bytes(size, '\0');
  if (!file.read(bytes.data(), std::ssize(bytes))) throw refusal("it ends before its stated size");
  return bytes;
}

}  // namespace framelane
