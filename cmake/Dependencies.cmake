# Boost and Eigen are used as headers, and only inside the library. They come from the Python
# environment if it has them (boost-headers, cmeel-eigen), and otherwise from the system.

find_package(Threads REQUIRED)
if(COFACET_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
else()
  find_package(Python QUIET COMPONENTS Interpreter)
endif()
if(Python_FOUND)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "import sys; print(*sys.path, sep=';', end='')"
                  OUTPUT_VARIABLE python_path)
endif()
list(FILTER python_path EXCLUDE REGEX "^$")

list(TRANSFORM python_path APPEND /boost_headers/include OUTPUT_VARIABLE boost_hints)
find_path(COFACET_BOOST_INCLUDE boost/unordered/unordered_flat_map.hpp HINTS ${boost_hints})
if(NOT COFACET_BOOST_INCLUDE)
  message(FATAL_ERROR "cofacet needs the headers of Boost 1.81 or later. Install them, for example "
                      "with `pip install boost-headers`, or set COFACET_BOOST_INCLUDE.")
endif()
add_library(cofacet_boost INTERFACE IMPORTED)
target_include_directories(cofacet_boost INTERFACE "${COFACET_BOOST_INCLUDE}")

list(TRANSFORM python_path APPEND /cmeel.prefix/share/eigen3/cmake OUTPUT_VARIABLE eigen_hints)
find_package(Eigen3 CONFIG REQUIRED HINTS ${eigen_hints})
