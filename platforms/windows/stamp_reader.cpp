#include "os/stamp_reader.hpp"

namespace cukit::os {

StampReader::~StampReader() = default;

std::optional<FileStamp> StampReader::stamp_of(std::string_view path) { return os::stamp_of(path); }

}  // namespace cukit::os
