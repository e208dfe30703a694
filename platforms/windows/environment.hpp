#pragma once

#include <map>
#include <string>

namespace cukit::os {

// Windows ignores letter case in names, and wants a new process's variables in this order.
struct VariableOrder {
  bool operator()(const std::wstring& left, const std::wstring& right) const;
};

using Environment = std::map<std::wstring, std::wstring, VariableOrder>;

// With the hidden entries, such as "=C:", that hold each drive's current folder.
Environment own_environment();

}  // namespace cukit::os
