# Sets SPARSA_WITH_MPI. The libraries never link MPI: the program's module and the plugin do.

set(SPARSA_WITH_MPI OFF)
set(MPI_CXX_SKIP_MPICXX ON)
if(SPARSA_MPI STREQUAL "AUTO")
  find_package(MPI QUIET COMPONENTS CXX)
elseif(SPARSA_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
if(SPARSA_MPI AND MPI_CXX_FOUND)
  set(SPARSA_WITH_MPI ON)
endif()
