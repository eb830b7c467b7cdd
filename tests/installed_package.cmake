# Installs the library, then builds and runs the examples against that copy, as a user would.

set(scratch ${BUILD}/installed_package)
file(REMOVE_RECURSE ${scratch})

function(run)
  execute_process(COMMAND ${ARGV} OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

run(${CMAKE_COMMAND} --install ${BUILD} --component cpp --prefix ${scratch}/prefix)
run(${CMAKE_COMMAND} -S ${SOURCE}/examples/cpp -B ${scratch}/build -G ${GENERATOR}
    -DCMAKE_MAKE_PROGRAM=${MAKE} -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS}
    -DCMAKE_PREFIX_PATH=${scratch}/prefix)
run(${CMAKE_COMMAND} --build ${scratch}/build)
run(${scratch}/build/find_loop)
if(NOT output MATCHES "loops that stand out: 1\nborn at 0\\.[01]")
  message(FATAL_ERROR "The example did not find its loop.")
endif()
run(${scratch}/build/mesh_tour)
if(NOT output MATCHES "loops: 2\nshape: torus\n.* height -1\n.*edges: 0 0 0\\.[1-9]")
  message(FATAL_ERROR "The example did not find its torus.")
endif()
run(${scratch}/build/train_net)
if(NOT output MATCHES "longer ring: (9[0-9]|100) of 100")
  message(FATAL_ERROR "The example did not learn its ring.")
endif()
