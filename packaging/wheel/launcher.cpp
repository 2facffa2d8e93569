// The `framelane` that pip puts on the PATH. It becomes the program in the package, so signals and
// exit statuses are that program's. A Python script would cost more than a small run does, and so
// would loading the C++ library twice.

#include <glob.h>
#include <unistd.h>

#include <climits>
#include <cstdio>

namespace {

// From the folder of scripts to that of packages: in an environment or a prefix, in Debian's
// /usr, and after `pip install --target`.
constexpr const char* kPackageFolders[] = {"../lib*/" FRAMELANE_PYTHON "/*-packages",
                                           "../lib*/" FRAMELANE_PYTHON "t/*-packages",
                                           "../lib/python3/dist-packages", ".."};
constexpr int kFailed = 2;

/// Writes this program's folder, with each character that glob() would interpret escaped.
void write_own_folder(char (&pattern)[2 * PATH_MAX]) {
  char path[PATH_MAX];
  ssize_t length = readlink("/proc/self/exe", path, sizeof path);
  while (length > 0 && path[length - 1] != '/') --length;
  char* end = pattern;
  for (ssize_t at = 0; at < length; ++at) {
    if (path[at] != '/') *end++ = '\\';
    *end++ = path[at];
  }
  *end = '\0';
}

}  // namespace

int main(int /*argc*/, char** argv) {
  char own_folder[2 * PATH_MAX];
  write_own_folder(own_folder);
  for (const char* packages : kPackageFolders) {
    char pattern[3 * PATH_MAX];
    std::snprintf(pattern, sizeof pattern, "%s%s/framelane/bin/framelane", own_folder, packages);
    glob_t found{};
    if (glob(pattern, 0, nullptr, &found) != 0) continue;
    execv(found.gl_pathv[0], argv);
    std::perror("error E925: cannot start the program in Framelane's package");
    return kFailed;
  }
  std::fputs(
      "error E925: Framelane's package is not where pip put this command\n"
      "  fix: Run python -m framelane, or install the wheel again.\n",
      stderr);
  return kFailed;
}
