# Writes NAME_library.cpp, which holds the bytes of LIBRARY.
file(READ ${LIBRARY} bytes HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
file(WRITE ${NAME}_library.cpp "#include <string_view>
namespace cukit::os {
constexpr char kBytes[] = {${bytes}};
std::string_view ${NAME}_library() { return {kBytes, sizeof kBytes}; }
}
")
