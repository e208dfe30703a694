#include "cli/dispatch.hpp"
#include "os/system.hpp"

int main(int argc, char** argv) { return cukit::cli::run_program(cukit::os::program_arguments(argc, argv)); }
