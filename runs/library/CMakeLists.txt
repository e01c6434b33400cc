# A separate project that uses the installed package.
cmake_minimum_required(VERSION 3.25)
project(examples LANGUAGES CXX)

find_package(backcast REQUIRED)
foreach(example rod monitor)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE backcast::backcast)
endforeach()
