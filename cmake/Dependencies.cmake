# Finds each library as the target dep::NAME, and names all that are missing in one message.

list(APPEND CMAKE_PREFIX_PATH "${PROJECT_SOURCE_DIR}/.deps/usr")
set(missing "")

function(find_dependency name header package)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  find_library(${name}_LIBRARY ${name})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(dep::${name} UNKNOWN IMPORTED)
    set_target_properties(dep::${name} PROPERTIES
      IMPORTED_LOCATION "${${name}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
  else()
    set(missing "${missing}\n  ${name} (Debian: ${package})" PARENT_SCOPE)
  endif()
endfunction()

find_dependency(csv csv.h libcsv-dev)
find_dependency(h3 h3api.h libh3-dev)
find_dependency(inih ini.h libinih-dev)
find_dependency(jwt jwt.h libjwt-dev)
find_dependency(llhttp llhttp.h libllhttp-dev)
find_dependency(metis metis.h libmetis-dev)
find_dependency(readosm readosm.h libreadosm-dev)
find_dependency(sqlite3 sqlite3.h libsqlite3-dev)
find_dependency(uv uv.h libuv1-dev)
find_dependency(wslay wslay/wslay.h libwslay-dev)
find_dependency(yyjson yyjson.h libyyjson-dev)
find_dependency(zstd zstd.h libzstd-dev)
if(FLAGFALL_TESTS)
  find_dependency(cmocka cmocka.h libcmocka-dev)
endif()

find_file(LEAFLET_SCRIPT NAMES leaflet.min.js leaflet.js PATH_SUFFIXES share/javascript/leaflet)
find_file(LEAFLET_STYLE leaflet.css PATH_SUFFIXES share/javascript/leaflet)
if(NOT LEAFLET_SCRIPT OR NOT LEAFLET_STYLE)
  string(APPEND missing "\n  Leaflet (Debian: libjs-leaflet), or set LEAFLET_SCRIPT and LEAFLET_STYLE")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB IMPORTED_TARGET glib-2.0>=2.74)
if(NOT GLIB_FOUND)
  string(APPEND missing "\n  GLib 2.74 or later (Debian: libglib2.0-dev)")
endif()

if(missing)
  message(FATAL_ERROR "These libraries are missing:${missing}\nOn Debian, scripts/setup installs them.")
endif()

# Debian's inih lets a program raise its limit of 200 bytes a line.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES dep::inih)
check_symbol_exists(ini_max_line ini.h INIH_HAS_VARIABLES)
unset(CMAKE_REQUIRED_LIBRARIES)
if(INIH_HAS_VARIABLES)
  set_property(TARGET dep::inih PROPERTY INTERFACE_COMPILE_DEFINITIONS FF_INIH_HAS_VARIABLES)
endif()
