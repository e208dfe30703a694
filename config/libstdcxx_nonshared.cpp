// cukit compiles this with each GCC that it installs. Programs take from libstdc++.a only what an older
// libstdc++.so lacks. The archive keeps the functions below beside state that a process must have only once,
// so these definitions come first and leave that state in the shared library.
#include <cstdlib>
#include <exception>
#include <ios>
#include <locale>

namespace __cxxabiv1 {
void __terminate(void (*handler)()) {
  handler();
  std::abort();
}
void __unexpected(void (*handler)()) {
  handler();
  std::terminate();
}
}  // namespace __cxxabiv1

#if _GLIBCXX_RELEASE >= 13
namespace std {

// From GCC 13 on, <iostream> names this function and expects the library to construct the standard streams.
void ios_base_library_init() {}
static ios_base::Init cukit_streams __attribute__((init_priority(90)));

#define CUKIT_FACET(...) template const __VA_ARGS__* __try_use_facet<__VA_ARGS__>(const locale&) noexcept;
#define CUKIT_FACETS(C)                    \
  CUKIT_FACET(ctype<C>)                    \
  CUKIT_FACET(codecvt<C, char, mbstate_t>) \
  CUKIT_FACET(collate<C>)                  \
  CUKIT_FACET(numpunct<C>)                 \
  CUKIT_FACET(num_put<C>)                  \
  CUKIT_FACET(num_get<C>)                  \
  CUKIT_FACET(moneypunct<C, true>)         \
  CUKIT_FACET(moneypunct<C, false>)        \
  CUKIT_FACET(money_put<C>)                \
  CUKIT_FACET(money_get<C>)                \
  CUKIT_FACET(__timepunct<C>)              \
  CUKIT_FACET(time_put<C>)                 \
  CUKIT_FACET(time_get<C>)                 \
  CUKIT_FACET(messages<C>)
CUKIT_FACETS(char)
CUKIT_FACETS(wchar_t)

}  // namespace std
#endif
