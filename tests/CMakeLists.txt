# One test program for each module's folder.

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC cofacet cofacet_boost)
target_include_directories(test_main PUBLIC ${PROJECT_SOURCE_DIR}/src .)
target_compile_definitions(test_main PUBLIC BOOST_TEST_NO_LIB)
# The tests themselves need no optimising, which would double the time to build them.
target_compile_options(test_main PUBLIC -O1)

file(GLOB modules RELATIVE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/*)
foreach(module ${modules})
  file(GLOB sources CONFIGURE_DEPENDS ${module}/*.cpp)
  if(sources)
    add_executable(test_${module} ${sources})
    target_link_libraries(test_${module} PRIVATE test_main)
    add_test(NAME ${module} COMMAND test_${module})
  endif()
endforeach()

# The engine again on the lesser instruction sets. On other processors these repeat the best one.
foreach(isa baseline avx2)
  add_test(NAME homology_${isa} COMMAND test_homology)
  set_tests_properties(homology_${isa} PROPERTIES ENVIRONMENT COFACET_SIMD=${isa})
endforeach()
