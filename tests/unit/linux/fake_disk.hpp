#pragma once

#include <map>
#include <set>

#include "base/files.hpp"
#include "cache/dependencies/disk.hpp"

namespace cukit::test {

// Files in the working folder, stamped by a clock that only the test moves. Two changes at one moment
// therefore leave the same stamp, as they can on a real disk.
class FakeDisk final : public Disk {
 public:
  void pass(std::chrono::seconds time) { now_ += time; }

  void write(const Path& file, std::string_view text) {
    if (!os::link_stamp_of(file)) note_new_name(file);
    write_file(file, text);
    if (!mapped_.contains(file)) mark_changed(file);
    set_time(file, std::chrono::seconds(1'000'000'000));
  }
  void make_folder(const Path& folder) {
    if (folder.empty() || is_folder(folder)) return;
    note_new_name(folder);
    fs::create_directory(folder);
    mark_changed(folder);
  }
  void link(const Path& name, const Path& target) {
    remove(name);
    fs::create_symlink(target, name);
  }
  void remove(const Path& path) {
    note_new_name(path);
    fs::remove_all(path);
  }
  // Sets the modification time, which write() always restores, as some tools do.
  void touch(const Path& file) {
    set_time(file, now_);
    mark_changed(file);
  }
  // Later writes leave its stamp as it is, as those through a memory map can.
  void map_for_writing(const Path& file) { mapped_.insert(file); }

  // False for a disk that never changes a stamp.
  bool is_reliable = true;

  Stamp stamp_of(const Path& path) const override { return restamped(os::stamp_of(path)); }
  Stamp link_stamp_of(const Path& path) const override { return restamped(os::link_stamp_of(path)); }
  Stamp next_stamp(os::StampReader& /*reader*/, std::string_view path) const override {
    return stamp_of(path);
  }
  bool may_change_unstamped(const Path& file) const override { return mapped_.contains(file); }
  std::chrono::nanoseconds now() const override { return now_; }

 private:
  static void set_time(const Path& file, std::chrono::seconds time) {
    fs::last_write_time(file, std::chrono::file_clock::from_sys(std::chrono::sys_seconds(time)));
  }

  void mark_changed(const Path& path) {
    if (is_reliable) changed_[os::stamp_of(path)->identity] = now_;
  }

  void note_new_name(const Path& path) {
    make_folder(path.parent_path());
    mark_changed(path.parent_path() / ".");
  }

  Stamp restamped(Stamp stamp) const {
    if (!stamp) return stamp;
    stamp->changed_ns = changed_.contains(stamp->identity) ? changed_.at(stamp->identity).count() : 0;
    if (stamp->type == os::FileType::Folder) stamp->modified_ns = stamp->size = 0;
    stamp->is_reliable = is_reliable;
    return stamp;
  }

  std::chrono::seconds now_{1'500'000'000};
  std::map<std::uint64_t, std::chrono::nanoseconds> changed_;
  std::set<Path> mapped_;
};

}  // namespace cukit::test
