# A separate project that uses the installed package.
cmake_minimum_required(VERSION 3.25)
project(rod LANGUAGES CXX)

find_package(backcast REQUIRED)
add_executable(rod rod.cpp)
target_link_libraries(rod PRIVATE backcast::backcast)
