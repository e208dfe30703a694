// The one place where toml++ is compiled; every other file sees only its declarations.
#define TOML_IMPLEMENTATION
// Some of its assertions fail on bad input that it goes on to report, such as a `[` that ends its line.
// Under NDEBUG they would become promises to the optimiser.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>
