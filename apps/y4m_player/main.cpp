// framelane-y4m.exe: plays a Y4M file through the Direct3D 12 renderer.

#include <windows.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>

#include "player.h"
#include "y4m_reader.h"

namespace framelane::y4m {
namespace {

enum ExitStatus { Done = 0, Failed = 2, Misused = 3 };

constexpr const wchar_t* kUsage =
    L"usage: framelane-y4m [--paused] [--loop] [--matrix bt601|bt709|bt2020] FILE\n"
    L"Plays an 8-bit 4:2:0 Y4M file. Space pauses, . shows the next frame, and Esc quits.";

struct UsageError {
  std::wstring message;
};

struct Arguments {
  std::filesystem::path file;
  PlayerOptions player;
  bool help = false;
};

/// A console takes UTF-16. Files and pipes get UTF-8.
void print_line(DWORD stream, std::wstring line) {
  line += L'\n';
  HANDLE handle = GetStdHandle(stream);
  DWORD written = 0;
  if (WriteConsoleW(handle, line.data(), line.size(), &written, nullptr)) return;
  std::string bytes(3 * line.size(), '\0');
  const int size = WideCharToMultiByte(CP_UTF8, 0, line.data(), line.size(), bytes.data(),
                                       bytes.size(), nullptr, nullptr);
  WriteFile(handle, bytes.data(), size, &written, nullptr);
}

std::wstring from_utf8(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), text.size(), wide.data(), wide.size()));
  return wide;
}

render::Matrix parse_matrix(const std::wstring& name) {
  if (name == L"bt601") return render::Matrix::Bt601;
  if (name == L"bt709") return render::Matrix::Bt709;
  if (name == L"bt2020") return render::Matrix::Bt2020;
  throw UsageError{L"--matrix is '" + name + L"'; expected bt601, bt709 or bt2020"};
}

Arguments parse_arguments(std::span<wchar_t*> words) {
  Arguments arguments;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::wstring word = words[i];
    if (word == L"--help" || word == L"-h" || word == L"/?") {
      return {.help = true};
    }
    if (word == L"--paused") {
      arguments.player.paused = true;
    } else if (word == L"--loop") {
      arguments.player.loop = true;
    } else if (word == L"--matrix") {
      arguments.player.matrix = parse_matrix(++i < words.size() ? words[i] : L"");
    } else if (word.starts_with(L'-')) {
      throw UsageError{L"there is no option " + word};
    } else if (arguments.file.empty()) {
      arguments.file = word;
    } else {
      throw UsageError{L"only one file can be played"};
    }
  }
  if (arguments.file.empty()) throw UsageError{L"no file is named"};
  arguments.player.title = arguments.file.filename().native();
  return arguments;
}

void play(const Arguments& arguments) {
  std::error_code ignored;
  if (std::filesystem::is_directory(arguments.file, ignored)) {
    throw std::runtime_error("this is a folder; expected a Y4M file");
  }
  std::ifstream file(arguments.file, std::ios::binary);
  if (!file) throw std::runtime_error(std::string("it cannot be opened: ") + std::strerror(errno));
  Reader reader(file);
  Player player(reader, arguments.player);
  player.run();
  print_line(STD_ERROR_HANDLE, L"Frames: " + std::to_wstring(player.frames_shown()) + L" shown, " +
                                   std::to_wstring(player.frames_dropped()) + L" dropped");
}

ExitStatus run(std::span<wchar_t*> words) {
  Arguments arguments;
  try {
    arguments = parse_arguments(words);
    if (arguments.help) {
      print_line(STD_OUTPUT_HANDLE, kUsage);
    } else {
      play(arguments);
    }
    return Done;
  } catch (const UsageError& error) {
    print_line(STD_ERROR_HANDLE, L"error: " + error.message + L"\n" + kUsage);
    return Misused;
  } catch (const std::exception& error) {
    print_line(STD_ERROR_HANDLE,
               L"error: " + arguments.file.native() + L": " + from_utf8(error.what()));
    return Failed;
  }
}

}  // namespace
}  // namespace framelane::y4m

int wmain(int count, wchar_t** words) {
  return framelane::y4m::run({words, static_cast<size_t>(count)});
}
