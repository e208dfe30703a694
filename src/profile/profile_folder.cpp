#include "profile/profile_folder.hpp"

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

Path in_use_file() { return profile_path("in-use"); }

bool is_profile_name(std::string_view name) {
  constexpr std::size_t kLongest = 100;
  const auto is_allowed = [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 ||
           contains("-_.+@", std::string(1, static_cast<char>(letter)));
  };
  return !name.empty() && name.size() <= kLongest && !name.starts_with('.') && !name.starts_with('-') &&
         !name.ends_with(".toml") && std::ranges::all_of(name, is_allowed);
}

std::optional<Path> set_aside_if_edited(const Path& file) {
  if (!is_file(file) || is_sealed(read_file(file))) return std::nullopt;
  for (int number = 1;; ++number) {
    Path kept = formatted("{}.{}.bak", file, number);
    if (fs::exists(kept)) continue;
    fs::copy_file(file, kept);
    return kept;
  }
}

}  // namespace

Path profile_file(const std::string& name) {
  if (!is_profile_name(name)) {
    throw Error(formatted("`{}` cannot be a profile's name", name),
                "use up to 100 letters, digits and -_.+@, as in cuda-12.4", ExitCode::Usage);
  }
  return profile_path(name + ".toml");
}

Strings profile_names() {
  Strings names;
  Paths files = entries_of(settings_folder() / "profiles");
  append(files, entries_of(writable_profiles_folder()));
  for (const Path& file : files) {
    const std::string name = file.stem().string();
    if (file.extension() == ".toml" && is_profile_name(name) && !has(names, name)) names.push_back(name);
  }
  return names;
}

Error no_such_profile(const std::string& name, ExitCode code) {
  const Strings names = profile_names();
  const std::string others = names.empty() ? "" : formatted(", or use one of: {}", join(names, ", "));
  return Error(formatted("there is no profile `{}`", name),
               formatted("make it with `cukit config --name {}`{}", name, others), code);
}

Profile read_profile(const Path& file) {
  try {
    return parse_profile(read_small_file(file, 1'000'000), file);
  } catch (const Error& error) {
    throw Error(error.what(), error.hint(), ExitCode::NoToolchain);
  }
}

std::optional<Path> write_profile(const Path& file, const Profile& profile) {
  // A read-only profile is no obstacle while nothing changes.
  if (try_read_file(file) == profile_text(profile)) return std::nullopt;
  std::optional<Path> kept = set_aside_if_edited(file);
  write_file_atomically(file, profile_text(profile));
  return kept;
}

std::optional<Path> remove_profile(const std::string& name) {
  const Path file = profile_file(name);
  if (!is_file(file)) throw no_such_profile(name, ExitCode::Failed);
  std::optional<Path> kept = set_aside_if_edited(file);
  if (name == name_in_use()) fs::remove(in_use_file());
  fs::remove(file);
  return kept;
}

std::string name_in_use() {
  const std::optional<std::string> text = read_file_if_present(in_use_file());
  if (!text || trim(*text).empty()) return "default";
  std::string name(trim(*text));
  if (is_profile_name(name)) return name;
  throw Error(formatted("{} does not hold a profile's name", in_use_file()), "run `cukit profile use NAME`",
              ExitCode::NoToolchain);
}

void use_profile(const std::string& name) {
  if (!is_file(profile_file(name))) throw no_such_profile(name, ExitCode::Failed);
  write_file_atomically(in_use_file(), name + "\n");
}

std::unique_ptr<Lease> lock_profiles() { return Lease::take(writable_profiles_folder() / ".lock"); }

}  // namespace cukit
