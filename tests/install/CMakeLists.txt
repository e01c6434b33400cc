# A separate project that uses the installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(backcast REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE backcast::backcast)
