# A plugin with a CUDA half, for building against an installed tree.
cmake_minimum_required(VERSION 3.25)
project(Fill LANGUAGES CXX)

find_package(Framelane REQUIRED)
framelane_add_plugin(fill SOURCES fill.cpp CUDA_SOURCES fill_cuda.cpp)
