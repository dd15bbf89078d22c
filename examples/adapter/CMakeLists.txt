# An adapter built outside the Tactus tree. With Tactus installed in PREFIX:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build build
#   TACTUS_ADAPTER_PATH=$PWD/build TACTUS_DEVICE_SELECTOR='example:*' PREFIX/bin/tactus-cts
cmake_minimum_required(VERSION 3.22)
project(TactusExampleAdapter C)

find_package(Tactus 1 REQUIRED)

# The file's name, libtactus_adapter_example.so, makes it the backend `example`.
add_library(tactus_adapter_example MODULE adapter.c driver.c)
target_link_libraries(tactus_adapter_example PRIVATE Tactus::headers ${CMAKE_DL_LIBS})
target_compile_definitions(tactus_adapter_example PRIVATE _GNU_SOURCE)
set_target_properties(tactus_adapter_example PROPERTIES C_VISIBILITY_PRESET hidden)

install(TARGETS tactus_adapter_example DESTINATION "${Tactus_ADAPTER_DIR}")
