cmake_minimum_required(VERSION 3.16)
project(spectrum C)

find_package(prismfft 0.1 REQUIRED)
add_executable(spectrum spectrum.c)
target_link_libraries(spectrum PRIVATE prismfft::prismfft $<$<BOOL:${UNIX}>:m>)
