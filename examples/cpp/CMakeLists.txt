cmake_minimum_required(VERSION 3.22)
project(cofacet_examples LANGUAGES CXX)

find_package(cofacet 0.1 REQUIRED)

add_executable(find_loop find_loop.cpp)
target_link_libraries(find_loop PRIVATE cofacet::cofacet)
