cmake_policy(VERSION 4.4)

# mainspring_generate(TARGET HEADER... [OPTIONS ARGUMENT...])
#
# Generates NAME.mainspring.hpp from each NAME.hpp, with the target's own includes, defines and
# standard. The target, and whatever links it, can include the result by that name, or by the
# header's path below the current source folder. OPTIONS go to `mainspring generate`.
function(mainspring_generate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  if(NOT MAINSPRING_TOOL)
    message(FATAL_ERROR "The mainspring tool was not found. Put it on PATH, or set MAINSPRING_TOOL.")
  endif()
  set(root "${CMAKE_CURRENT_BINARY_DIR}/${target}.mainspring")
  set(flags_file "${root}/flags-$<CONFIG>.rsp")
  _mainspring_write_flags(${target} "${flags_file}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${root}>")

  foreach(header IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH header NORMALIZE)
    cmake_path(RELATIVE_PATH header OUTPUT_VARIABLE output)
    string(REPLACE "../" "__/" output "${output}")
    cmake_path(REPLACE_EXTENSION output LAST_ONLY ".mainspring.hpp")
    set(output "${root}/${output}")
    cmake_path(GET output PARENT_PATH folder)
    file(MAKE_DIRECTORY "${folder}")

    # The tool leaves an unchanged output untouched, which only Ninja takes as done.
    set(touch "")
    if(NOT CMAKE_GENERATOR MATCHES "Ninja")
      set(touch COMMAND "${CMAKE_COMMAND}" -E touch "${output}")
    endif()
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${MAINSPRING_TOOL}" generate "${header}" -o "${output}" --depfile "${output}.d"
              ${arg_OPTIONS} "@${flags_file}"
      ${touch}
      DEPENDS "${header}" "${flags_file}" "${MAINSPRING_TOOL}"
      DEPFILE "${output}.d"
      COMMENT "Generating tables for ${header}"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  endforeach()
endfunction()

# Sets `result` to a line for each item of the target's `property`, in quotes after `prefix`.
function(_mainspring_quote result target property prefix)
  set(items "$<TARGET_PROPERTY:${target},${property}>")
  set(${result} "$<$<BOOL:${items}>:'${prefix}$<JOIN:${items},'\n'${prefix}>'\n>" PARENT_SCOPE)
endfunction()

function(_mainspring_write_flags target file)
  get_target_property(written ${target} MAINSPRING_FLAGS_WRITTEN)
  if(written)
    return()
  endif()
  set_target_properties(${target} PROPERTIES MAINSPRING_FLAGS_WRITTEN TRUE)

  set(standard "$<TARGET_PROPERTY:${target},CXX_STANDARD>")
  set(year 20)
  foreach(later IN ITEMS 23 26)
    set(features "$<TARGET_PROPERTY:${target},COMPILE_FEATURES>")
    set(year "$<IF:$<OR:$<STREQUAL:${standard},${later}>,$<IN_LIST:cxx_std_${later},${features}>>,${later},${year}>")
  endforeach()
  set(extensions "$<TARGET_PROPERTY:${target},CXX_EXTENSIONS>")
  set(dialect "$<IF:$<OR:$<STREQUAL:${extensions},>,$<BOOL:${extensions}>>,gnu,c>")
  set(text "--\n-std=${dialect}++${year}\n${CMAKE_CXX_FLAGS}\n")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${config}" upper)
    string(APPEND text "$<$<CONFIG:${config}>:${CMAKE_CXX_FLAGS_${upper}}\n>")
  endforeach()
  if(CMAKE_SYSROOT)
    string(APPEND text "'--sysroot=${CMAKE_SYSROOT}'\n")
  endif()
  if(CMAKE_CXX_COMPILER_TARGET)
    string(APPEND text "--target=${CMAKE_CXX_COMPILER_TARGET}\n")
  endif()
  _mainspring_quote(includes ${target} INCLUDE_DIRECTORIES -I)
  _mainspring_quote(defines ${target} COMPILE_DEFINITIONS -D)
  _mainspring_quote(options ${target} COMPILE_OPTIONS "")
  file(GENERATE OUTPUT "${file}" CONTENT "${text}${includes}${defines}${options}"
       CONDITION "$<COMPILE_LANGUAGE:CXX>" TARGET ${target})
endfunction()
