# Code built for one instruction set must define nothing under a name that other code uses too.

execute_process(COMMAND ${NM} --demangle --defined-only --extern-only ${OBJECTS}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]+" functions "${listing}")
if(NOT functions)
  message(FATAL_ERROR "No functions found in ${OBJECTS}")
endif()
list(FILTER functions EXCLUDE REGEX "cofacet::kernels::avx(2|512)::")
if(functions)
  message(FATAL_ERROR "Built for one instruction set, but shared with all: ${functions}")
endif()
