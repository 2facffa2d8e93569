cmake_minimum_required(VERSION 3.25)
project(FramelaneExamples LANGUAGES CXX)

find_package(Framelane 0.1 REQUIRED)

add_executable(photos photos.cpp)
target_link_libraries(photos PRIVATE Framelane::framelane)

find_package(Threads REQUIRED)
add_executable(frames frames.cpp)
target_link_libraries(frames PRIVATE Framelane::framelane Threads::Threads)
