#include "compile/arguments/profile_arguments.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"
#include "profile/batch_syntax.hpp"

namespace cukit {

bool names_compiler(const Path& named, const Path& compiler) {
  // The files are compared, because CMake on Windows passes short names such as PROGRA~1.
  std::error_code absent;
  if (is_folder(named)) return fs::equivalent(named, compiler.parent_path(), absent);
  const Path program = named.has_parent_path() ? named : find_on_path(named.string()).value_or(named);
  if (fs::equivalent(program, compiler, absent)) return true;
  try {
    // PyTorch passes $CC, and gcc is the same compiler as the g++ beside it.
    return fs::equivalent(host_at(program).path, compiler, absent);
  } catch (const Error&) {
    return false;
  }
}

bool keeps_compiler(const Toolchain& toolchain, const Invocation& users) {
  const std::optional<std::string> own_host = users.host_compiler();
  return !own_host || names_compiler(*own_host, toolchain.host.path);
}

Strings profile_arguments(const Toolchain& toolchain, const Invocation& users) {
  Strings arguments;
  if (keeps_compiler(toolchain, users)) {
    for (const Argument& argument : parse_invocation(host_arguments(toolchain)).arguments) {
      const NvccOption* const option = argument.option;
      const bool is_overridden =
          option != nullptr && option->value != ValueShape::List && users.has(option->name);
      if (!is_overridden) append(arguments, argument.words);
    }
  }
  if (!users.names_architecture()) {
    Strings architectures = toolchain.architectures;
    if (users.takes_one_architecture() && architectures.size() > 1) architectures.resize(1);
    append(arguments, architecture_arguments(architectures));
  }
  return arguments;
}

ScriptFlags flags_of_script(const Strings& arguments) {
  const Strings for_one_compile = split(
      "-o -odir -c -dc -dw -dlink -link -lib -shared -run -run-args -ptx -cubin -fatbin -cuda -optix-ir "
      "-ltoir -E "
      "-M -MM -MD -MMD -MF -MT -x -V -h -dryrun -clean",
      " ");
  ScriptFlags flags;
  for (const Argument& argument : parse_invocation(arguments).arguments) {
    if (argument.words == Strings{std::string(kBatchArgument)}) continue;
    const bool is_particular =
        argument.is_input() || contains(argument.value, kBatchArgument) ||
        (argument.option != nullptr && has(for_one_compile, argument.option->short_name));
    for (const std::string& word : argument.words)
      (is_particular ? flags.left_out : flags.reusable).push_back(replace_all(word, kBatchArgument, "%1"));
  }
  return flags;
}

}  // namespace cukit
