#include "compile/clang/targets.hpp"

#include "base/text.hpp"
#include "compile/clang/translation.hpp"
#include "detect/image_choice.hpp"

namespace cukit {
namespace {

// Zero unless the text is a number with at most one letter after it.
std::int64_t architecture_number(std::string_view bare) {
  if (bare.ends_with('a') || bare.ends_with('f')) bare.remove_suffix(1);
  const std::int64_t number = parse_integer(bare).value_or(0);
  return number > 0 && number < 10'000 ? number : 0;
}

std::string bare_architecture(const std::string& name) {
  if (name.starts_with("lto_")) throw clang_refusal(name);
  std::string bare = name.substr(name.find('_') + 1);
  if (!starts_with_any(name, {"sm_", "compute_"}) || architecture_number(bare) == 0) {
    throw Error(formatted("`{}` is not an architecture", name), "write it as in sm_90 or compute_90",
                ExitCode::Usage);
  }
  return bare;
}

class TargetList {
 public:
  void add(const std::string& architecture, const Strings& codes) {
    const std::string bare = bare_architecture(architecture);
    auto target = std::ranges::find(targets_, bare, &DeviceTarget::architecture);
    if (target == targets_.end()) target = targets_.insert(target, DeviceTarget{bare});
    for (const std::string& code : codes) {
      const std::string real = bare_architecture(code);
      if (code.starts_with("compute_")) {
        target->keeps_ptx = true;
      } else if (!has(target->assembled_for, real)) {
        target->assembled_for.push_back(real);
      }
    }
  }

  // "arch=compute_90,code=[sm_90,compute_90]"
  void add_gencode(const std::string& value) {
    Strings architectures;
    Strings codes;
    Strings* list = nullptr;
    for (const std::string& word : split(value, "=,[]\"\\ ")) {
      if (word == "arch" || word == "code") {
        list = word == "arch" ? &architectures : &codes;
      } else if (list != nullptr) {
        list->push_back(word);
      }
    }
    if (architectures.size() != 1 || codes.empty()) {
      throw Error(formatted("-gencode {} does not name one arch and its code", value),
                  "write it as in -gencode arch=compute_90,code=sm_90", ExitCode::Usage);
    }
    add(architectures.front(), codes);
  }

  void add_short_form(const std::string& architecture, const ArchitectureNames& names) {
    if (architecture == "native") {
      for (const std::string& name : names.native()) add(name, {name});
    } else if (architecture == "all" || architecture == "all-major") {
      if (names.known.empty())
        throw clang_refusal(formatted("-arch={} with this release of CUDA", architecture));
      std::string newest_major;
      for (const int known : names.known) {
        const std::string name = formatted("sm_{}", known);
        if (known % 10 == 0) newest_major = formatted("compute_{}", known);
        if (architecture == "all" || known % 10 == 0 || known == names.known.front()) add(name, {name});
      }
      add(newest_major, {newest_major});
    } else {
      add(architecture, {architecture, "compute_" + bare_architecture(architecture)});
    }
  }

  std::vector<DeviceTarget> sorted() {
    std::ranges::sort(targets_, {},
                      [](const DeviceTarget& each) { return architecture_number(each.architecture); });
    return targets_;
  }

 private:
  std::vector<DeviceTarget> targets_;
};

}  // namespace

std::string default_architecture(const ArchitectureNames& names) {
  // CUDA 11 and 12 know older GPUs than the one that they compile for by default.
  return std::to_string(names.known.empty() ? 75 : std::max(names.known.front(), 52));
}

std::vector<DeviceTarget> device_targets(const Invocation& invocation, const ArchitectureNames& names) {
  TargetList list;
  const std::optional<std::string> architecture = invocation.value("--gpu-architecture");
  const Strings codes = split(join(invocation.values("--gpu-code"), ","), ",[]\"");
  if (!codes.empty()) {
    if (!architecture) throw Error("-code needs -arch", "add -arch=compute_90, say", ExitCode::Usage);
    list.add(*architecture, codes);
  } else if (architecture) {
    list.add_short_form(*architecture, names);
  }
  for (const std::string& value : invocation.values("--generate-code")) list.add_gencode(value);
  if (list.sorted().empty()) list.add_short_form("sm_" + default_architecture(names), names);
  return list.sorted();
}

std::vector<DeviceTarget> targets_for(const std::vector<int>& gpus, std::vector<DeviceTarget> targets) {
  std::vector<ImageTarget> images;
  for (const DeviceTarget& target : targets) {
    for (const std::string& real : target.assembled_for)
      images.push_back(image_target(ImageKind::Cubin, real));
    if (target.keeps_ptx) images.push_back(image_target(ImageKind::Ptx, target.architecture));
  }
  const std::vector<ImageTarget> kept = images_for(gpus, images, false);
  for (DeviceTarget& target : targets) {
    std::erase_if(target.assembled_for,
                  [&](const std::string& real) { return !has(kept, image_target(ImageKind::Cubin, real)); });
    target.keeps_ptx = target.keeps_ptx && has(kept, image_target(ImageKind::Ptx, target.architecture));
  }
  std::erase_if(targets,
                [](const DeviceTarget& target) { return target.assembled_for.empty() && !target.keeps_ptx; });
  return targets;
}

std::string architecture_list(const std::vector<DeviceTarget>& targets) {
  Strings numbers;
  for (const DeviceTarget& target : targets) {
    const std::string number = formatted("{}0", architecture_number(target.architecture));
    if (!has(numbers, number)) numbers.push_back(number);
  }
  return join(numbers, ",");
}

}  // namespace cukit
