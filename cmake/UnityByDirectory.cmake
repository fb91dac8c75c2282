# Headers and shared template instantiations take most of the time to compile or lint a source. Full builds
# (CMAKE_UNITY_BUILD) therefore join a target's sources into one unit or, with this function, into a few.
# Names in anonymous namespaces must be unique within a unit.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Each further argument is a comma-separated list of directory names that share a unit, which is named after the
# first. Any other directory has its own.
function(thalweg_unity_by_directory target)
  foreach(group IN LISTS ARGN)
    string(REPLACE "," ";" names ${group})
    foreach(name IN LISTS names)
      list(GET names 0 unit_of_${name})
    endforeach()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME unit)
    if(DEFINED unit_of_${unit})
      set(unit ${unit_of_${unit}})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()
