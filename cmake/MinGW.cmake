# The toolchain file for building the Windows programs on Linux.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
# The other variant, -win32, has no std::thread or std::mutex.
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
# The programs then need no DLL that Windows lacks.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)

# For clang-tidy: commands that clang understands, with the same headers. Nothing is linked.
if(FRAMELANE_MINGW_FOR_CLANG)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=include/c++
                  OUTPUT_VARIABLE headers OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(CMAKE_CXX_COMPILER clang++-14)
  set(CMAKE_CXX_COMPILER_TARGET x86_64-w64-mingw32)
  set(CMAKE_CXX_FLAGS_INIT "-isystem ${headers} -isystem ${headers}/x86_64-w64-mingw32")
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FRAMELANE_MINGW_FOR_CLANG)
endif()
