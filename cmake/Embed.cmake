# A script that writes the pages into OUTPUT, as the table that src/api/assets.h declares.
# NAMES and FILES are lists of the same length.

set(arrays "")
set(rows "")
set(number 0)
foreach(name file IN ZIP_LISTS NAMES FILES)
  file(READ ${file} hex HEX)
  file(SHA1 ${file} digest)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char file_${number}[] = {${bytes}0};\n")
  string(APPEND rows
    "    {\"${name}\", \"${digest}\", {(const char *)file_${number}, sizeof file_${number} - 1}},\n")
  math(EXPR number "${number} + 1")
endforeach()

file(WRITE ${OUTPUT}
  "#include \"api/assets.h\"\n\n${arrays}\nconst ff_asset ff_assets[] = {\n${rows}    {0}};\n")
