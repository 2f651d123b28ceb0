# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.19)
project(consumer C CXX)
set(CMAKE_CXX_STANDARD 17)

foreach(refused 0.9 1.999 2 0.1...<1)
  find_package(umsh ${refused} QUIET)
  if(umsh_FOUND)
    message(FATAL_ERROR "umsh ${umsh_VERSION} was taken for ${refused}")
  endif()
endforeach()
find_package(umsh REQUIRED)
find_package(umsh 1.0 REQUIRED)
find_package(umsh 1...<2 REQUIRED)
find_package(umsh ${umsh_VERSION} EXACT REQUIRED)
find_package(OpenCL REQUIRED)

add_library(serve OBJECT ${EXAMPLES}/serve_opencl_cxx.cpp)
target_link_libraries(serve PRIVATE umsh::umsh OpenCL::OpenCL)

add_executable(cxx $<TARGET_OBJECTS:serve>)
target_link_libraries(cxx PRIVATE umsh::umsh OpenCL::OpenCL)

add_executable(cxx-static $<TARGET_OBJECTS:serve>)
target_link_libraries(cxx-static PRIVATE umsh::static)

add_executable(c-static ${EXAMPLES}/serve_opencl.c)
target_link_libraries(c-static PRIVATE umsh::static)
