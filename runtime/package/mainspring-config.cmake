# Gives mainspring::mainspring, mainspring::flags, each optional library that is installed
# (mainspring::sqlite, mainspring::postgres, mainspring::admin), and mainspring_generate().
# The .pc files beside this one are the one record of what each needs.

include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)

function(_mainspring_import)
  get_filename_component(folder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../pkgconfig" ABSOLUTE)
  set(old_path "$ENV{PKG_CONFIG_PATH}")
  set(ENV{PKG_CONFIG_PATH} "${folder}:${old_path}")
  set(PKG_CONFIG_USE_CMAKE_PREFIX_PATH FALSE)
  foreach(name IN ITEMS mainspring flags sqlite postgres admin)
    string(REPLACE "mainspring-mainspring" "mainspring" package "mainspring-${name}")
    if(NOT TARGET mainspring::${name} AND EXISTS "${folder}/${package}.pc")
      pkg_check_modules(_mainspring_${name} QUIET IMPORTED_TARGET GLOBAL ${package})
      if(_mainspring_${name}_FOUND)
        # CMake takes a library that is named by its path for a flag, and would link it too early.
        list(FILTER _mainspring_${name}_LDFLAGS_OTHER INCLUDE REGEX "^/")
        set_property(TARGET PkgConfig::_mainspring_${name} APPEND
                     PROPERTY INTERFACE_LINK_LIBRARIES ${_mainspring_${name}_LDFLAGS_OTHER})
        add_library(mainspring::${name} INTERFACE IMPORTED GLOBAL)
        target_link_libraries(mainspring::${name} INTERFACE PkgConfig::_mainspring_${name})
        target_compile_features(mainspring::${name} INTERFACE cxx_std_20)
      endif()
    endif()
  endforeach()

  # A cross build takes a tool that runs here, from PATH or from -DMAINSPRING_TOOL.
  if(NOT CMAKE_CROSSCOMPILING)
    pkg_get_variable(tool mainspring tool)
    get_filename_component(tool_folder "${tool}" DIRECTORY)
  endif()
  find_program(MAINSPRING_TOOL mainspring HINTS "${tool_folder}" NO_CMAKE_FIND_ROOT_PATH)
  set(ENV{PKG_CONFIG_PATH} "${old_path}")
endfunction()
_mainspring_import()

foreach(_mainspring_name IN ITEMS mainspring ${mainspring_FIND_COMPONENTS})
  if(NOT TARGET mainspring::${_mainspring_name} AND
     (_mainspring_name STREQUAL "mainspring" OR mainspring_FIND_REQUIRED_${_mainspring_name}))
    set(mainspring_FOUND FALSE)
    set(mainspring_NOT_FOUND_MESSAGE
        "mainspring::${_mainspring_name} is not installed, or pkg-config cannot find a library that it needs")
  endif()
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/mainspring-generate.cmake")
