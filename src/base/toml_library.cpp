// The one place where toml++ is compiled; every other file sees only its declarations.
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
