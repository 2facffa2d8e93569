cmake_minimum_required(VERSION 3.25)
project(Vignette LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Framelane 0.1 REQUIRED)

framelane_add_plugin(vignette
  SOURCES vignette.cpp
  FRAGMENTS vignette_fragment.h
  DESTINATION ${Framelane_FAMILY_DIR})
