#pragma once

#include <string>

#include "install/archive/unpack.hpp"

// Putting unpacked packages together. Every link in a tree stays inside it.
namespace cukit {

// Moves everything of `from` into `tree`. A file that is there already is replaced, never written to.
void merge_into(const Path& tree, const Path& from);

// Makes the link unless a folder is in its place. Throws BadArchive, naming `origin`, if it would lead out.
void add_link(const Path& tree, const Link& link, const std::string& origin);

// The same for a link of cukit's own, which gives way to anything that is there.
void offer_link(const Path& tree, const Link& link);

// A second tree that shares the first one's files where the file system allows.
void clone_tree(const Path& from, const Path& to);

}  // namespace cukit
