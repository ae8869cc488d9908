# For pip, which cannot run scripts/setup: names every missing library at once.

set(headers fmt/format.h archive.h zlib.h Eigen/Core amd.h metis.h)
set(packages libfmt-dev libarchive-dev zlib1g-dev libeigen3-dev libsuitesparse-dev libmetis-dev)
set(missing)
foreach(header package IN ZIP_LISTS headers packages)
  unset(folder)
  find_path(folder ${header} PATH_SUFFIXES eigen3 suitesparse NO_CACHE)
  if(NOT folder)
    list(APPEND missing ${package})
  endif()
endforeach()
if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Building Sparsa needs libraries that are missing. On Debian or Ubuntu:\n"
    "  sudo apt-get install ${missing}")
endif()
