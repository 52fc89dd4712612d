# Defines the target prismfft::prismfft. Paths start from this file, so an installation may be moved.
if(TARGET prismfft::prismfft)
  return()
endif()

get_filename_component(_prismfft_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
add_library(prismfft::prismfft SHARED IMPORTED)
set_target_properties(prismfft::prismfft PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${_prismfft_prefix}/include"
  IMPORTED_LOCATION "${_prismfft_prefix}/@LIBRARY@")
if(WIN32)
  set_target_properties(prismfft::prismfft PROPERTIES IMPORTED_IMPLIB "${_prismfft_prefix}/lib/prismfft.lib")
endif()
unset(_prismfft_prefix)
