find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(sparsa_cli ${sources})
set_target_properties(sparsa_cli PROPERTIES OUTPUT_NAME sparsa)
target_link_libraries(sparsa_cli PRIVATE sparsa::io CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
  ${CMAKE_DL_LIBS})
target_compile_definitions(sparsa_cli PRIVATE SPARSA_VERSION="${PROJECT_VERSION}"
  SPARSA_BACK_ENDS="cpu$<$<BOOL:${SPARSA_WITH_CUDA}>: cuda>")
# Nothing here is hot, and optimising its header-only libraries takes longer than the rest of it.
target_compile_options(sparsa_cli PRIVATE -O0)
target_precompile_headers(sparsa_cli PRIVATE command.hpp)
install(TARGETS sparsa_cli)

if(SPARSA_WITH_MPI)
  add_library(sparsa_mpi MODULE mpi/module.cpp)
  target_link_libraries(sparsa_mpi PRIVATE sparsa::core MPI::MPI_CXX)
  add_dependencies(sparsa_cli sparsa_mpi)
  if(SPARSA_SANITIZE)
    # AddressSanitizer makes the call to dlopen, which then searches an RPATH but no RUNPATH.
    target_link_options(sparsa_cli PRIVATE LINKER:--disable-new-dtags)
  endif()
  install(TARGETS sparsa_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
